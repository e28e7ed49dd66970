// Signed transactions of calls that have not succeeded yet. A call that is made again finds its own here.

/** @import { Cost, WalletStorage } from "./types.js" */

/**
 * `setting` names what the action sets, if a later one can set it otherwise.
 * @typedef {Cost & { hex: string, inputs: number, time: number, setting?: string | undefined }} Signed
 */

/** After this, the same call is taken for a new one. */
export const KEPT_MS = 24 * 60 * 60 * 1000;

export class Outbox {
  #name;
  /** @type {WalletStorage} */
  #storage;

  /**
   * @param {string} address
   * @param {WalletStorage | undefined} storage
   */
  constructor(address, storage) {
    let text = '{}';
    this.#name = `memo-outbox-${address}`;
    this.#storage = storage ?? { getItem: () => text, setItem: (_, value) => void (text = value) };
  }

  /** @param {string} purpose */
  get(purpose) {
    return this.#read().get(purpose);
  }

  /**
   * @param {string} purpose
   * @param {Signed} signed
   */
  set(purpose, signed) {
    // Follow, unfollow, follow: the third is no retry of the first.
    const others = [...this.#read()].filter(
      ([, it]) => !it.setting || it.setting !== signed.setting,
    );
    this.#write(new Map(others).set(purpose, signed));
  }

  /** @param {string[]} purposes */
  delete(purposes) {
    const entries = this.#read();
    for (const purpose of purposes) entries.delete(purpose);
    this.#write(entries);
  }

  #read() {
    /** @type {unknown} */
    const stored = JSON.parse(this.#storage.getItem(this.#name) || '{}');
    const entries = Object.entries(/** @type {Record<string, Signed>} */ (stored));
    return new Map(entries.filter(([, { time }]) => Date.now() - time < KEPT_MS));
  }

  /** @param {Map<string, Signed>} entries */
  #write(entries) {
    this.#storage.setItem(this.#name, JSON.stringify(Object.fromEntries(entries)));
  }
}
