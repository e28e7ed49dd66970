// What a host with `tokens` answers. Token amounts are decimal strings of base units.

/** @import { SlpGenesis, SlpMint, SlpSend } from "../slp/types.js" */
/** @import { AccountAction, Author, Page, Stamp, Timing } from "./types.js" */

/**
 * Show `id` with `ticker`, which anyone can reuse. `decimals` is null if the operator hides the genesis.
 * @typedef {{ id: string, type: number, ticker: string, name: string, decimals: number | null }} TokenLabel
 */

/**
 * The timing is its genesis's, and `group` is an NFT's.
 * @typedef {TokenLabel & Timing & {
 *   documentUrl: string,
 *   documentHash: string | null,
 *   group: string | null,
 *   minted: string,
 *   burned: string,
 *   supply: string,
 *   baton: { txid: string, vout: number } | null,
 *   holders: number,
 *   transactions: number,
 * }} Token
 */

/**
 * The host's start height, if tokens may have been made below it. Those are left out.
 * @typedef {{ unknownBelow: number | null }} TokenReach
 */

/**
 * `amount` is what is mined, and `pendingAmount` what pending transactions would add. That may be negative.
 * @typedef {{ amount: string, pendingAmount: string }} TokenAmounts
 */

/** @typedef {TokenLabel & TokenAmounts} TokenBalance */

/** @typedef {TokenAmounts & { address: string | null, account: Author | null }} Holder */

/**
 * @typedef {Timing & {
 *   txid: string,
 *   kind: "GENESIS" | "MINT" | "SEND" | "BURN",
 *   from: string | null,
 *   outputs: { vout: number, address: string | null, amount: string, baton: boolean }[],
 *   minted: string,
 *   burned: string,
 * }} TokenTransaction
 */

/** @typedef {TokenLabel & { amount: string, baton: boolean }} SlpHolding */

/**
 * `valid` is null if it depends on blocks below the host's start height. The message's fields are
 * there if it can be read.
 * @typedef {{ valid: boolean | null, reason: string | null, detail: string | null }
 *   & Partial<(SlpGenesis & { tokenId: string }) | SlpMint | SlpSend>} SlpVerdict
 */

/** @typedef {"open" | "sold" | "withdrawn" | "cancelled" | "unproven" | "invalid" | "unknown"} SaleState */

/** @typedef {{ txid: string, vout: number, address: string | null, satoshis: number | null }} NamedCoin */

/**
 * `price` is in satoshis, for the whole `amount`. `pending` is whether `state` rests on a pending transaction.
 * @typedef {Stamp & {
 *   state: SaleState,
 *   pending: boolean,
 *   token: TokenLabel | null,
 *   amount: string | null,
 *   price: number | null,
 *   coins: NamedCoin[],
 *   payments: { address: string | null, satoshis: number }[],
 *   spentBy: string | null,
 *   replacedBy: string | null,
 * }} Sale
 */

/**
 * The host has checked `signature`, and not `signatures`.
 * @typedef {Sale & {
 *   signature: { txid: string, signature: string, pubkey: string } | null,
 *   signatures: AccountAction[],
 *   pins: Pin[],
 *   offers: Page<AccountAction & { signatures: AccountAction[] }>,
 * }} SaleDetail
 */

/**
 * Anyone can pin any coin, so compare its address with the author's.
 * @typedef {Stamp & { post: string, coin: NamedCoin, token: TokenLabel | null, amount: string | null, spent: boolean }} Pin
 */

export {};
