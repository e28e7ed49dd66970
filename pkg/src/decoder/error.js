/** @import { ErrorCode } from "./types.js" */

/** What every function of the decoder throws. */
export class MemoError extends Error {
  /**
   * @param {ErrorCode} code
   * @param {string} message
   * @param {{ offset?: number | undefined, field?: string | undefined, cause?: unknown }} [details]
   */
  constructor(code, message, { offset, field, cause } = {}) {
    super(message, cause === undefined ? {} : { cause });
    this.name = 'MemoError';
    /** Stable, unlike the message. */
    this.code = code;
    /** Where the input goes wrong, from 0: a byte, or for `invalidHex` a character. */
    this.offset = offset;
    /** The action's field or the option that is wrong. */
    this.field = field;
  }
}

/**
 * @param {ErrorCode} code
 * @param {string} expected
 * @param {unknown} found
 * @param {string} [field]
 */
export function wrongType(code, expected, found, field) {
  const kind = found === null ? 'null' : Array.isArray(found) ? 'an array' : typeof found;
  return new MemoError(code, `${blame(field)}expected ${expected}, found ${kind}`, { field });
}

/** @param {string | undefined} field */
export function blame(field) {
  return field ? `${field}: ` : '';
}
