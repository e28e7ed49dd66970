// Server-sent events over `fetch`. `EventSource` is missing in Node, and hides why it was refused.

/** @import { LiveEvent } from "./types.js" */
import { TextDecoder } from '../decoder/utf8.js';
import { ApiError } from './http.js';

const LINE_FEED = 0x0a;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;
/** Three of the host's heartbeats. */
const SILENCE_MS = 45_000;

/** @param {Response} response */
export function readerOf({ body, headers, status, url }) {
  if (body && headers.get('content-type')?.startsWith('text/event-stream')) return body.getReader();
  throw new ApiError('badResponse', `${url} is not an event stream`, { status });
}

/**
 * Partly random, so that a restarted host's readers do not all return at once.
 * @param {number} failures How many came before this one, in a row.
 */
export function retryDelay(failures) {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
}

/**
 * Returns a timer, to be cleared when data comes.
 * @param {AbortController} connection
 */
export function abortIfSilent(connection) {
  return setTimeout(
    () => connection.abort(new ApiError('network', 'the host has gone silent')),
    SILENCE_MS,
  );
}

/** @param {unknown} cause */
export function lostConnection(cause) {
  return cause instanceof ApiError
    ? cause
    : new ApiError('network', 'the connection was lost', { cause });
}

/**
 * The action that an event shows, in a list of one or none.
 * @param {[LiveEvent, unknown?]} event
 */
export function actionOf([{ name, data }]) {
  return name === 'pending' || name === 'confirmed' || name === 'final' ? [data] : [];
}

/** Turns a stream's bytes, however they are cut, into events. */
export class EventParser {
  /**
   * Where to resume. It moves only with a whole event.
   * @type {string | undefined}
   */
  lastId;
  /** @type {string | undefined} Where the stream began. */
  firstId;
  #decoder = new TextDecoder();
  /** @type {Uint8Array[]} The start of a line, which may end in the middle of a character. */
  #rest = [];
  /** @type {Map<string, string>} */
  #fields = new Map();

  /**
   * Each with the stream's id just after it.
   * @param {Uint8Array} chunk
   * @returns {[LiveEvent, string | undefined][]}
   */
  readAll(chunk) {
    return Array.from(this.read(chunk), (event) => [event, this.lastId]);
  }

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
      this.firstId ??= id;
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
