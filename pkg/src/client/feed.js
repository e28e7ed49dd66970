/** @import { Checker } from "./checker.js" */
/** @import { ActionEvent, FeedOptions, FeedState, Post } from "./types.js" */
import { ApiError, isRefusal } from './http.js';
import {
  EventParser,
  abortIfSilent,
  actionOf,
  lostConnection,
  readerOf,
  retryDelay,
} from './sse.js';
import { Timeline } from './timeline.js';

const DEFAULT_LIMIT = 5000;

/** @typedef {(lastEventId: string | undefined, signal: AbortSignal) => Promise<Response>} Open */

/** What `MemoClient.live` returns. It reconnects and resumes until it is closed. */
export class LiveFeed {
  #open;
  #options;
  #timeline;
  #checker;
  /** @type {FeedState} */
  #state = 'connecting';
  /** @type {Error | undefined} */
  #error;
  /** @type {string | undefined} */
  #lastId;
  #connection = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #failures = 0;
  #loads = 0;

  /**
   * @param {Open} open
   * @param {FeedOptions} [options]
   * @param {Checker} [checker]
   */
  constructor(open, options = {}, checker) {
    this.#checker = checker;
    this.#open = open;
    this.#options = options;
    this.#lastId = options.lastEventId || undefined;
    this.#timeline = new Timeline(options.limit ?? DEFAULT_LIMIT);
    void this.#connect();
  }

  /**
   * Each post once, newest first. The array is replaced when it changes.
   * @returns {readonly Post[]}
   */
  get posts() {
    return this.#timeline.posts;
  }

  /**
   * The same for every kind of action that the stream has told of.
   * @returns {readonly ActionEvent[]}
   */
  get actions() {
    return this.#timeline.actions;
  }

  /**
   * Where the stream stands. Inside `onEvent`, that is just after the event.
   * @returns {string | undefined}
   */
  get lastEventId() {
    return this.#lastId;
  }

  /** @returns {FeedState} */
  get state() {
    return this.#state;
  }

  /**
   * Why the feed is reconnecting or was closed, or why `load` was refused.
   * @returns {Error | undefined}
   */
  get error() {
    return this.#error;
  }

  /**
   * Folds in fetched posts, such as an older page. The feed's filters must cover them.
   * @param {Iterable<Post>} posts Newest first.
   */
  add(posts) {
    this.#timeline.add(posts);
    this.#changed();
  }

  /**
   * Forgets everything and starts again. Call it when the viewer mutes or
   * unfollows someone: the stream then falls silent about them, and takes nothing back.
   */
  restart() {
    if (this.#state === 'closed') return;
    this.#stop('connecting');
    this.#lastId = undefined;
    this.#timeline.clear();
    void this.#connect();
    this.#changed();
  }

  /** Ends the connection, and all calls of `onChange` and `onEvent`. */
  close() {
    this.#options = {};
    this.#stop('closed');
  }

  /** @param {FeedState} state */
  #stop(state) {
    this.#state = state;
    clearTimeout(this.#timer);
    this.#connection.abort();
  }

  async #connect() {
    const connection = (this.#connection = new AbortController());
    let error = await this.#listen(connection).catch((/** @type {unknown} */ thrown) => thrown);
    if (this.#state === 'closed' || connection !== this.#connection) return;
    if (connection.signal.aborted) error = connection.signal.reason;
    const mayRetry = !isRefusal(error);
    this.#stop(mayRetry ? 'connecting' : 'closed');

    this.#error = lostConnection(error);
    if (mayRetry)
      this.#timer = setTimeout(() => void this.#connect(), retryDelay(this.#failures++));
    this.#changed();
  }

  /** @param {AbortController} connection */
  async #listen(connection) {
    const { signal } = connection;
    this.#expectData(connection);
    const [reader, parser] = [readerOf(await this.#open(this.#lastId, signal)), new EventParser()];
    signal.throwIfAborted();
    this.#state = 'open';
    this.#error = undefined;
    this.#timeline.dropPending();
    void this.#load(connection);
    this.#changed();

    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      signal.throwIfAborted();
      this.#expectData(connection);
      let isNews = false;
      const events = parser.readAll(chunk.value);
      await this.#checker?.mark(events.flatMap(actionOf), 'events', signal);
      signal.throwIfAborted();
      for (const [event, id] of events) {
        if (actionOf([event]).some((it) => this.#checker?.keeps(it) === false)) continue;
        isNews = true;
        this.#timeline.fold(event);
        this.#lastId = id ?? this.#lastId;
        if (event.name === 'reset' || event.name === 'plugin') void this.#load(connection);
        guard(() => this.#options.onEvent?.(event));
        signal.throwIfAborted();
      }
      this.#lastId = parser.lastId ?? this.#lastId;
      if (isNews) this.#changed();
    }
  }

  /** @param {AbortController} connection */
  #expectData(connection) {
    clearTimeout(this.#timer);
    this.#timer = abortIfSilent(connection);
  }

  /**
   * Runs only while connected, so that nothing falls between the page and the stream.
   * @param {AbortController} connection
   */
  async #load(connection) {
    const turn = ++this.#loads;
    const isCurrent = () => turn === this.#loads && !connection.signal.aborted;
    try {
      const loaded = await this.#options.load?.();
      if (!isCurrent()) return;
      this.#failures = 0;
      if (loaded) this.add('items' in loaded ? loaded.items : loaded);
    } catch (error) {
      if (!isCurrent()) return;
      if (error instanceof ApiError && !isRefusal(error)) {
        connection.abort(error);
      } else {
        // The stream is still good: a thread, say, is 404 until its post arrives.
        this.#error = error instanceof Error ? error : new Error(String(error));
        this.#changed();
      }
    }
  }

  #changed() {
    guard(() => this.#options.onChange?.(this));
  }
}

/**
 * A listener's exception is reported as uncaught, and is not taken for a lost connection.
 * @param {() => void} listener
 */
function guard(listener) {
  try {
    listener();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
