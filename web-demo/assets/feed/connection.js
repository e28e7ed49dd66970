// The page's one link to a host: its status, and a stream that says when to read again.

import { loadPreference, savePreference } from '../ui/preferences.js';
import { ApiError, MemoClient } from '../../memo-decoder/client.js';

/** @import { HostStatus } from '../../memo-decoder/client.js' */

/** Where the page itself came from, which is a host unless it is a plain file server. */
export const OWN_ORIGIN = new URL('.', location.href).href.replace(/\/$/, '');

const STATUS_INTERVAL_MS = 2000;
const STATUS_PATIENCE_MS = 10_000;
/** Likes, votes and follows show only as counts, which move with blocks. */
const SHOWN_WHILE_PENDING = /** @type {const} */ ([
  'post',
  'reply',
  'repost',
  'topicMessage',
  'topicRepost',
  'topicFollow',
  'pollCreate',
  'pollOption',
  'setName',
  'setProfile',
  'setProfilePic',
]);

/** It dispatches `status`, `change` when what the host serves may differ, and `moved` for another host. */
export class Connection extends EventTarget {
  url = loadPreference('host') ?? OWN_ORIGIN;
  api = new MemoClient(this.url);
  /** @type {HostStatus | null} The last that was heard. */
  status = null;
  /** @type {'connecting' | 'live' | 'lost' | 'absent'} `absent`: a server answers, but it is no host. */
  state = 'connecting';
  isPaused = false;
  #stop = new AbortController();

  constructor() {
    super();
    void this.#follow();
  }

  /** @param {string} url */
  moveTo(url) {
    this.#stop.abort();
    this.#stop = new AbortController();
    savePreference('host', url === OWN_ORIGIN ? null : url);
    this.url = url;
    this.api = new MemoClient(url);
    this.status = null;
    this.#report('connecting');
    void this.#follow();
    this.dispatchEvent(new Event('moved'));
  }

  togglePause() {
    this.isPaused = !this.isPaused;
    this.#report(this.state);
    this.#changed();
  }

  async #follow() {
    const { api } = this;
    const { signal } = this.#stop;
    /** @type {ReturnType<MemoClient['live']> | undefined} */
    let stream;
    let [answers, hasOpened] = [false, false];

    const review = () => {
      if (signal.aborted || (answers && document.hidden)) return;
      const isLive = answers && stream?.state === 'open';
      const isNew =
        answers && !hasOpened && stream?.state !== 'closed' && this.state === 'connecting';
      hasOpened ||= isLive;
      if (isLive && this.state !== 'live') this.#changed();
      this.#report(isLive ? 'live' : isNew ? 'connecting' : 'lost');
    };
    signal.addEventListener('abort', () => stream?.close());

    // A browser opens six connections to a host without HTTP/2, so hidden tabs give theirs up.
    const listenIfShown = () => {
      if (document.hidden) stream?.close();
      else if (answers && (!stream || stream.state === 'closed')) stream = this.#listen(review);
    };
    const onVisibility = () => {
      if (!document.hidden && this.state === 'live')
        [hasOpened, this.state] = [false, 'connecting'];
      listenIfShown();
    };
    document.addEventListener('visibilitychange', onVisibility, { signal });

    for (;;) {
      const heard = await askStatus(api);
      if (signal.aborted) return;
      if (heard === 'absent' && !this.status) {
        this.#report('absent');
        return;
      }
      // The stream would otherwise sit out its own, longer, pause before it came back.
      if (!answers) stream?.close();
      answers = typeof heard === 'object';
      if (typeof heard === 'object') {
        // A host that is catching up, or that refuses the stream, still moves on.
        if (heard.hash !== this.status?.hash) this.#changed();
        this.status = heard;
        listenIfShown();
      }
      review();
      await new Promise((resolve) => setTimeout(resolve, STATUS_INTERVAL_MS));
    }
  }

  /** @param {() => void} onChange */
  #listen(onChange) {
    const onEvent = () => {
      this.#changed();
    };
    return this.api.live({ action: [...SHOWN_WHILE_PENDING] }, { onChange, onEvent });
  }

  #changed() {
    this.dispatchEvent(new Event('change'));
  }

  /** @param {Connection['state']} state */
  #report(state) {
    this.state = state;
    this.dispatchEvent(new Event('status'));
  }
}

/**
 * @param {MemoClient} api
 * @returns {Promise<HostStatus | 'absent' | 'silent'>}
 */
async function askStatus(api) {
  try {
    const status = await api.status({ signal: AbortSignal.timeout(STATUS_PATIENCE_MS) });
    return 'nodeHeight' in /** @type {object} */ (status) ? status : 'absent';
  } catch (error) {
    // A proxy's 502 is a host that is down; a file server's 404, or its index page, is none.
    const isAnswer =
      error instanceof ApiError && error.code !== 'network' && (error.status ?? 0) < 500;
    return isAnswer ? 'absent' : 'silent';
  }
}
