// Server-sent events over `fetch`. `EventSource` is missing in Node, and hides why it was refused.

/** @import { LiveEvent } from "./types.js" */

/** Turns a stream's bytes, however they are cut, into events. */
export class EventParser {
  /**
   * Where to resume. It moves only with a whole event.
   * @type {string | undefined}
   */
  lastId;
  #decoder = new TextDecoder();
  #rest = '';
  /** @type {Map<string, string>} */
  #fields = new Map();

  /**
   * @param {Uint8Array} chunk
   * @returns {Generator<LiveEvent, void, undefined>}
   */
  *read(chunk) {
    const lines = (this.#rest + this.#decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    this.#rest = lines.pop() ?? '';
    for (const line of lines) {
      const colon = line.indexOf(':');
      if (colon > 0) this.#fields.set(line.slice(0, colon), line.slice(colon + 1).trim());
      if (line !== '') continue;

      const [id, name, json] = ['id', 'event', 'data'].map((field) => this.#fields.get(field));
      this.#fields.clear();
      /** @type {unknown} */
      const data = json && JSON.parse(json);
      this.lastId = id ?? this.lastId;
      if (data) yield /** @type {LiveEvent} */ ({ name, data });
    }
  }
}
