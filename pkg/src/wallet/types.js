// The wallet's types. Amounts are satoshis.

/** @import { Fetch } from "../client/types.js" */
/** @import { Network } from "../decoder/types.js" */

/**
 * @typedef {object} WalletOptions
 * @property {string | URL} host A host that broadcasts, as in `http://127.0.0.1:5021`.
 * @property {string | undefined} [path] Of the key under a seed phrase. `m/44'/145'/0'/0/0` by default.
 * @property {string | undefined} [passphrase] BIP39's extra word, if the seed phrase has one.
 * @property {Network | undefined} [network] By default the host is asked.
 * @property {number | undefined} [feeRate] For each byte. By default the node's, up to 10.
 * @property {number | undefined} [timeout] For each request, in milliseconds. 15,000 by default.
 * @property {WalletStorage | undefined} [storage] Keeps transactions whose fate is unknown across a restart.
 * @property {Fetch | undefined} [fetch] In place of the global one.
 */

/**
 * As `localStorage` is. It never gets a key.
 * @typedef {object} WalletStorage
 * @property {(name: string) => string | null} getItem
 * @property {(name: string, value: string) => void} setItem
 */

/** @typedef {{ address: string, satoshis: number }} Payment */

/**
 * A call whose fee would be above `maxFee` sends nothing.
 * @typedef {{ maxFee?: number | undefined }} SendOptions
 */

/** @typedef {SendOptions & { pay?: readonly Payment[] | undefined }} PublishOptions */

/**
 * `satoshis` is what is paid besides the fee.
 * @typedef {{ fee: number, satoshis: number }} Cost
 */

/**
 * `visible` says whether the host's routes show it already, and `isRepeat` that it is the transaction
 * of an earlier call which had failed.
 * @typedef {Cost & { txid: string, visible: boolean, isRepeat: boolean }} Receipt
 */

/**
 * @typedef {"invalidOption" | "invalidMnemonic" | "invalidKey" | "invalidAmount" | "unsafeAddress" | "invalidPoll"
 *   | "insufficientFunds" | "tooLarge" | "feeTooHigh" | "notFound" | "disabled" | "rejected"
 *   | "unavailable"} WalletErrorCode
 */

export {};
