// Folds events and fetched pages into what stands now.

/** @import { ActionEvent, LiveEvent, Post, Timing } from "./types.js" */

/** How many actions the stream's last word is kept for, beyond those that are shown. */
const MEMORY = 10_000;

/** @typedef {{ txid: string, vout: number } & Timing} Stamped */

/** @param {Stamped} action */
const keyOf = ({ txid, vout }) => `${txid}:${vout}`;

/**
 * Each action once, pending ones first and then by height. One that is mined keeps its place
 * among its neighbours.
 * @template {Stamped} Item
 */
class ActionMap {
  /** @type {Map<string, { item: Item, rank: number }>} */
  #entries = new Map();
  /** @type {readonly Item[] | undefined} */
  #sorted;
  #arrivals = 0;
  #limit;

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
  }

  get items() {
    return (this.#sorted ??= this.#trim());
  }

  /** @param {Stamped} action */
  get(action) {
    return this.#entries.get(keyOf(action))?.item;
  }

  /**
   * @param {Item} item
   * @param {"newest" | "oldest"} end Where it goes if it is new.
   */
  put(item, end) {
    const key = keyOf(item);
    const rank = this.#entries.get(key)?.rank ?? ++this.#arrivals * (end === 'newest' ? 1 : -1);
    this.#entries.set(key, { item, rank });
    this.#sorted = undefined;
    if (this.#entries.size > 2 * this.#limit) this.#trim();
  }

  /** @param {Stamped} action */
  remove(action) {
    if (this.#entries.delete(keyOf(action))) this.#sorted = undefined;
  }

  clear() {
    this.#entries.clear();
    this.#sorted = undefined;
  }

  #trim() {
    const height = (/** @type {Item} */ item) => item.height ?? Number.MAX_SAFE_INTEGER;
    const items = [...this.#entries.values()]
      .sort((a, b) => height(b.item) - height(a.item) || b.rank - a.rank)
      .map(({ item }) => item);
    for (const item of items.splice(this.#limit)) this.#entries.delete(keyOf(item));
    return items;
  }
}

export class Timeline {
  /** @type {ActionMap<Post>} */
  #posts;
  /** @type {ActionMap<ActionEvent>} */
  #actions;
  /**
   * The stream's last word on each action; null if it was retracted. It outranks a page, which
   * may be stale on arrival, whereas the stream is sure to catch up.
   * @type {Map<string, Timing | null>}
   */
  #told = new Map();

  /** @param {number} limit */
  constructor(limit) {
    this.#posts = new ActionMap(limit);
    this.#actions = new ActionMap(limit);
  }

  get posts() {
    return this.#posts.items;
  }

  get actions() {
    return this.#actions.items;
  }

  /** @param {LiveEvent} event */
  fold(event) {
    switch (event.name) {
      case 'pending':
      case 'confirmed':
      case 'final':
        this.#settle(event.data, event.name === 'final');
        break;
      case 'retracted':
        this.#retract(event.data);
        break;
      case 'reset':
        this.clear();
    }
  }

  clear() {
    this.#posts.clear();
    this.#actions.clear();
    this.#told.clear();
  }

  /** A new connection tells again of all that is still pending. */
  dropPending() {
    for (const action of [...this.posts, ...this.actions]) {
      if (action.status === 'pending') this.#retract(action);
    }
  }

  /** @param {Iterable<Post>} posts Newest first. */
  add(posts) {
    for (const post of posts) {
      const told = this.#told.get(keyOf(post));
      if (told !== null) this.#posts.put({ ...post, ...told }, 'oldest');
    }
  }

  /**
   * @param {ActionEvent} action
   * @param {boolean} isOld What is not shown yet would leave a gap above it.
   */
  #settle(action, isOld) {
    const { status, height, time, item } = action;
    // An unproven word must not pass for a page's proven one.
    const { proof, verified } = action;
    this.#remember(action, {
      status,
      height,
      time,
      ...(proof && !verified && { proof, verified }),
    });
    if (!isOld || this.#actions.get(action)) this.#actions.put(action, 'newest');
    const shown = this.#posts.get(action);
    if (item && shown) {
      // Events are the same for every reader, so they lack quotes and the viewer's like.
      const { parent, repostOf } = item.proof && !shown.verified ? item : shown;
      this.#posts.put({ ...item, parent, repostOf, liked: shown.liked }, 'newest');
    } else if (item && !isOld) {
      this.#posts.put(item, 'newest');
    }
  }

  /** @param {Stamped} action */
  #retract(action) {
    this.#remember(action, null);
    this.#posts.remove(action);
    this.#actions.remove(action);
  }

  /**
   * @param {Stamped} action
   * @param {Timing | null} timing
   */
  #remember(action, timing) {
    const key = keyOf(action);
    this.#told.delete(key);
    this.#told.set(key, timing);
    if (this.#told.size > 2 * MEMORY) this.#told = new Map([...this.#told].slice(-MEMORY));
  }
}
