/** @import { WalletErrorCode } from "./types.js" */

/** What the wallet throws. A bad action or address is the decoder's `MemoError` instead. */
export class WalletError extends Error {
  /**
   * @param {WalletErrorCode} code
   * @param {string} message
   * @param {{ txid?: string, cause?: unknown }} [details]
   */
  constructor(code, message, { txid, cause } = {}) {
    super(message, cause === undefined ? {} : { cause });
    this.name = 'WalletError';
    /** Stable, unlike the message. */
    this.code = code;
    /** Of a transaction that may have been sent all the same. */
    this.txid = txid;
  }
}

/**
 * @param {unknown} error
 * @param {WalletErrorCode} code
 * @returns {error is WalletError}
 */
export function hasCode(error, code) {
  return error instanceof WalletError && error.code === code;
}

/** @param {number} amount */
export const inSatoshis = (amount) => `${amount.toLocaleString('en')} satoshis`;
