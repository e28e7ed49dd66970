// Server-sent events over `fetch`. `EventSource` is missing in Node, and hides why it was refused.

/** @import { LiveEvent } from "./types.js" */
import { TextDecoder } from '../decoder/utf8.js';

const LINE_FEED = 0x0a;

/** Turns a stream's bytes, however they are cut, into events. */
export class EventParser {
  /**
   * Where to resume. It moves only with a whole event.
   * @type {string | undefined}
   */
  lastId;
  #decoder = new TextDecoder();
  /** @type {Uint8Array[]} The start of a line, which may end in the middle of a character. */
  #rest = [];
  /** @type {Map<string, string>} */
  #fields = new Map();

  /**
   * @param {Uint8Array} chunk
   * @returns {Generator<LiveEvent, void, undefined>}
   */
  *read(chunk) {
    const end = chunk.lastIndexOf(LINE_FEED) + 1;
    const whole = end > 0 ? [...this.#rest.splice(0), chunk.subarray(0, end)] : [];
    this.#rest.push(chunk.subarray(end));
    for (const line of this.#decoder.decode(join(whole)).split(/\r?\n/).slice(0, -1)) {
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

/** @param {Uint8Array[]} parts */
function join(parts) {
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}
