/** @import { ErrorCode, Input } from "../decoder/types.js" */
/** @import { SlpMessage } from "./types.js" */
import { decodeScript, decodeTransaction } from '../generated/slp.js';
import { MemoError, toBytes } from '../slim.js';

/**
 * Reads the script of a transaction's output 0, and throws unless it is a well-formed message.
 * Whether the transaction's inputs allow it is for a host to say.
 * @param {Input} script
 * @returns {SlpMessage}
 */
export function decodeSlp(script) {
  return call(decodeScript, toBytes(script));
}

/**
 * As `decodeSlp`, for a whole transaction. It gives null for one that has no SLP output.
 * @param {Input} transaction
 * @returns {SlpMessage | null}
 */
export function findSlp(transaction) {
  try {
    return call(decodeTransaction, toBytes(transaction));
  } catch (error) {
    if (error instanceof MemoError && error.code === 'notSlp') return null;
    throw error;
  }
}

/**
 * @param {(bytes: Uint8Array) => string} exported
 * @param {Uint8Array} bytes
 */
function call(exported, bytes) {
  try {
    /** @type {unknown} */
    const message = JSON.parse(exported(bytes));
    return /** @type {SlpMessage} */ (message);
  } catch (cause) {
    if (typeof cause !== 'string')
      throw new MemoError('internal', `the decoder failed: ${String(cause)}`, { cause });
    const [code, field, ...message] = cause.split(':');
    throw new MemoError(/** @type {ErrorCode} */ (code), message.join(':'), {
      field: field || undefined,
    });
  }
}
