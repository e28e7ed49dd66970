/** @import * as Memo from "./types.js" */
import * as wasm from '../generated/glue.js';
import { borrowBytes } from './bytes.js';
import { wrongType } from './error.js';
import { networkOf } from './options.js';
import { call } from './runtime.js';

/**
 * Reads CashAddr in any spelling, or legacy Base58.
 * @param {string} address
 * @param {Memo.NetworkOptions} [options]
 * @returns {Memo.ParsedAddress}
 */
export function parseAddress(address, options) {
  const network = networkOf(options);
  if (typeof address !== 'string') throw wrongType('invalidAddress', 'a string', address);
  return /** @type {Memo.ParsedAddress} */ (call(() => wasm.parseAddress(address, network)));
}

/**
 * The CashAddr that a P2PKH or P2SH locking script pays, or null for any other script.
 * @param {Memo.Input} script
 * @param {Memo.NetworkOptions} [options]
 * @returns {string | null}
 */
export function addressFromScript(script, options) {
  const network = networkOf(options);
  const bytes = borrowBytes(script);
  return /** @type {string | null} */ (call(() => wasm.addressFromScript(bytes, network)));
}
