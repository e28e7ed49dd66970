// How far a reader of actions has got: which events are news to it, and its checkpoint.

/** @import { ActionEvent, ActionStep, LiveEvent, Status } from "./types.js" */
import { ApiError } from './http.js';

/** As the host's `final`. */
const FINAL_DEPTH = 10;
/** An event's id, and then each pending action that the reader has had. */
const CHECKPOINT = /^\d+-[0-9a-f]{64}(-\d+-\d+)?( [0-9a-f]{64}:\d+)*$/;

/** @param {{ txid: string, vout: number }} action */
const keyOf = ({ txid, vout }) => `${txid}:${vout}`;

export class Progress {
  /** @type {string | undefined} The id to resume from. */
  id;
  #depth;
  /** @type {Set<string>} Given while pending, and neither mined nor retracted since. */
  #pending;
  /** @type {Map<string, [ActionEvent, string | undefined]>} Mined, and not final yet. */
  #waiting = new Map();
  /** @type {Map<number, string | undefined>} The ids of the blocks that are not final yet. */
  #blocks = new Map();
  /** @type {Set<string>} Those of `#pending` that this connection has not told of. */
  #doubtful = new Set();

  /**
   * @param {Status} depth
   * @param {string | undefined} checkpoint
   */
  constructor(depth, checkpoint) {
    const text = String(checkpoint ?? '').trim();
    if (text && !CHECKPOINT.test(text)) {
      const message = 'checkpoint must be one that an earlier step gave';
      throw new ApiError('badRequest', message, { status: 400, parameter: 'checkpoint' });
    }
    const [id, ...pending] = text.split(' ');
    this.id = id || undefined;
    this.#depth = depth;
    this.#pending = new Set(pending);
  }

  get checkpoint() {
    return [this.id, ...this.#pending].join(' ');
  }

  /** A connection starts from `id`, so it tells again of all that was not given. */
  reconnect() {
    this.#waiting.clear();
    this.#blocks.clear();
    this.#doubtful = new Set(this.#pending);
  }

  /**
   * @param {LiveEvent} event
   * @param {string | undefined} id
   * @returns {Generator<ActionStep, void, undefined>}
   */
  *take({ name, data }, id) {
    if (name === 'block') yield* this.#takeBlock(data.height, id);
    if (name !== 'pending' && name !== 'confirmed' && name !== 'retracted') return;
    const key = keyOf(data);
    this.#doubtful.delete(key);
    if (name === 'pending') {
      if (this.#depth !== 'pending' || this.#pending.has(key)) return;
      this.#pending.add(key);
      yield { name: 'action', action: data, checkpoint: this.checkpoint };
    } else if (name === 'confirmed') {
      const wasGiven = this.#pending.delete(key);
      if (this.#depth !== 'final') this.id = id;
      if (wasGiven) return;
      if (this.#depth === 'final') this.#waiting.set(key, [data, id]);
      else yield { name: 'action', action: data, checkpoint: this.checkpoint };
    } else if (data.height === null ? this.#pending.delete(key) : !this.#waiting.delete(key)) {
      if (data.height !== null) this.id = id;
      yield { name: 'retracted', action: data, checkpoint: this.checkpoint };
    }
  }

  /**
   * Retracts the pending actions that were dropped while the reader was away.
   * @param {(txids: string[]) => Promise<Set<string> | null>} findGone Null if the host cannot tell yet.
   * @returns {AsyncGenerator<ActionStep, void, undefined>}
   */
  async *settleDoubts(findGone) {
    const doubtful = [...this.#doubtful].map((it) => ({
      txid: it.slice(0, 64),
      vout: Number(it.slice(65)),
    }));
    const gone = doubtful.length > 0 && (await findGone(doubtful.map((it) => it.txid)));
    if (!gone) return;
    this.#doubtful.clear();
    for (const action of doubtful.filter((it) => gone.has(it.txid))) {
      this.#pending.delete(keyOf(action));
      yield { name: 'retracted', action, checkpoint: this.checkpoint };
    }
  }

  /**
   * @param {number} height
   * @param {string | undefined} id
   * @returns {Generator<ActionStep, void, undefined>}
   */
  *#takeBlock(height, id) {
    this.#blocks.set(height, id);
    const reached = height - (this.#depth === 'final' ? FINAL_DEPTH : 0);
    for (const [key, [action, after]] of this.#waiting) {
      if (Number(action.height) > reached) break;
      this.#waiting.delete(key);
      this.id = after;
      const final = { ...action, status: /** @type {const} */ ('final') };
      if (final.item) final.item = { ...final.item, status: 'final' };
      yield { name: 'action', action: final, checkpoint: this.checkpoint };
    }
    this.id = this.#blocks.get(reached) ?? this.id;
    this.#blocks.delete(reached);
  }
}
