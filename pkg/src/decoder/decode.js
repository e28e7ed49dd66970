/** @import * as Memo from "./types.js" */
import * as wasm from '../generated/glue.js';
import { borrowBytes, ownBytes } from './bytes.js';
import { MemoError, wrongType } from './error.js';
import { isObject, networkOf, spentScripts } from './options.js';
import { call } from './runtime.js';

const TXID_BYTES = 32;

/**
 * Decodes a raw transaction. A bad Memo output is listed in `errors`; only bytes that are no
 * transaction throw.
 * @param {Memo.Input} transaction
 * @param {Memo.TransactionOptions} [options]
 * @returns {Memo.DecodedTransaction}
 */
export function decodeTransaction(transaction, options) {
  const network = networkOf(options);
  const spent = spentScripts(options?.spent);
  const bytes = borrowBytes(transaction);
  if (bytes.length === TXID_BYTES) {
    const message = 'this looks like a txid, and the whole raw transaction is needed';
    throw new MemoError('truncated', message, { offset: TXID_BYTES });
  }
  const decoded = call(() => wasm.decodeTransaction(bytes, network, spent));
  return /** @type {Memo.DecodedTransaction} */ (decoded);
}

/**
 * Decodes one locking script, as output 0. Both lists are empty if it is not Memo.
 * @param {Memo.Input} script
 * @param {Memo.NetworkOptions} [options]
 * @returns {Memo.DecodedScript}
 */
export function decodeScript(script, options) {
  const network = networkOf(options);
  const bytes = borrowBytes(script);
  return /** @type {Memo.DecodedScript} */ (call(() => wasm.decodeScript(bytes, network)));
}

/**
 * Decodes a raw block's header, and its transactions that have a Memo output.
 * @param {Memo.Input} block
 * @param {Memo.BlockOptions} [options]
 * @returns {Memo.DecodedBlock}
 */
export function decodeBlock(block, options) {
  const network = networkOf(options);
  const spentByTxid = options?.spent ?? {};
  if (!isObject(spentByTxid) || Symbol.iterator in spentByTxid) {
    throw wrongType('invalidOption', 'a plain object with txids as keys', spentByTxid, 'spent');
  }
  const bytes = ownBytes(block);
  // Its transactions have only their places so far.
  const outline = /** @type {Memo.DecodedBlock} */ (call(() => wasm.outlineBlock(bytes, network)));
  for (const place of outline.transactions) {
    const raw = bytes.subarray(place.offset, place.offset + place.size);
    const inferred = decodeTransaction(raw, { network: options?.network });
    const spent = spentByTxid[inferred.txid];
    Object.assign(place, spent ? decodeTransaction(raw, { ...options, spent }) : inferred);
  }
  return outline;
}
