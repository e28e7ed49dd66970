// Picks the coins for a transaction, and works out its fee and its change.

/** @import { Key } from "./keys.js" */
/** @import { Input, Output } from "./transaction.js" */
import { WalletError, inSatoshis } from './error.js';
import { inputBytes, outputBytes, sizeOf } from './transaction.js';

/**
 * `coins` are in the order in which they are to be spent.
 * @typedef {{ key: Key, address: string, coins: Input[], feeRate: number }} Funds
 */

/**
 * `satoshis` is what it pays besides its fee and its change.
 * @typedef {{ inputs: Input[], outputs: Output[], fee: number, satoshis: number }} Plan
 */

/** Tokens usually sit on coins of this size, so the wallet neither spends one nor makes one as change. */
export const SMALL_COIN = 546;
const LARGEST_BYTES = 100_000;
/** With the larger kind of public key, these still fit. */
export const MOST_INPUTS = 500;

/** @param {{ satoshis: number }[]} items */
export const total = (items) => items.reduce((sum, { satoshis }) => sum + satoshis, 0);

/**
 * The least that nodes relay to a script: three times the cost of making and spending the output.
 * @param {string} script
 */
export const dustLimit = (script) => 3 * (outputBytes({ script }) + 148);

/**
 * Change that would be too small to spend is avoided with a further coin, and failing that is left as fee.
 * @param {Funds} funds
 * @param {Output[]} outputs
 * @returns {Plan}
 */
export function fund(funds, outputs) {
  const [{ key }, coins, satoshis] = [funds, worthSpending(funds), total(outputs)];
  const withChange = (/** @type {number} */ change) => [
    ...outputs,
    { satoshis: change, script: key.script },
  ];
  /** @type {Plan | undefined} */
  let withoutChange;
  for (let count = 1; count <= Math.min(coins.length, MOST_INPUTS); count++) {
    const inputs = coins.slice(0, count);
    const [left, fee] = [total(inputs) - satoshis, feeOf(funds, count, withChange(0))];
    if (left - fee > SMALL_COIN) return { inputs, outputs: withChange(left - fee), fee, satoshis };
    if (left >= feeOf(funds, count, outputs))
      withoutChange ??= { inputs, outputs, fee: left, satoshis };
  }
  if (withoutChange) return withoutChange;
  const needed = satoshis + feeOf(funds, Math.min(Math.max(coins.length, 1), MOST_INPUTS), outputs);
  if (total(coins) < needed) throw shortOf(funds, needed);
  const message = `this needs over ${MOST_INPUTS} coins: merge them first, by withdrawing to the wallet's own address`;
  throw new WalletError('tooLarge', message);
}

/**
 * Pays all the coins that one transaction holds to `script`.
 * @param {Funds} funds
 * @param {string} script
 * @returns {Plan}
 */
export function sweep(funds, script) {
  const inputs = worthSpending(funds).slice(0, MOST_INPUTS);
  const fee = feeOf(funds, Math.max(inputs.length, 1), [{ satoshis: 0, script }]);
  const satoshis = total(inputs) - fee;
  if (satoshis < dustLimit(script)) throw shortOf(funds, dustLimit(script) + fee);
  return { inputs, outputs: [{ satoshis, script }], fee, satoshis };
}

/**
 * What is left, with the transaction's own outputs first: spending those next keeps actions in order.
 * @param {Funds} funds
 * @param {Plan} plan
 * @param {string} txid
 * @returns {Funds}
 */
export function after(funds, { inputs, outputs }, txid) {
  const made = outputs.flatMap(({ satoshis, script }, vout) =>
    script === funds.key.script && satoshis > SMALL_COIN ? [{ txid, vout, satoshis }] : [],
  );
  const spent = new Set(inputs.map(nameOf));
  return { ...funds, coins: [...made, ...funds.coins.filter((it) => !spent.has(nameOf(it)))] };
}

/** @param {Input} coin */
export const nameOf = ({ txid, vout }) => `${txid}:${vout}`;

/** @param {Funds} funds */
function worthSpending({ key, coins, feeRate }) {
  return coins.filter(({ satoshis }) => satoshis > feeRate * inputBytes(key));
}

/**
 * @param {Funds} funds
 * @param {number} inputs
 * @param {Output[]} outputs
 */
function feeOf({ key, feeRate }, inputs, outputs) {
  const size = sizeOf(key, inputs, outputs);
  if (size > LARGEST_BYTES) {
    throw new WalletError(
      'tooLarge',
      'a transaction may have 100,000 bytes: split its payments over several',
    );
  }
  return Math.ceil(size * feeRate);
}

/**
 * @param {Funds} funds
 * @param {number} needed
 */
function shortOf({ address, coins }, needed) {
  const message = `this needs ${inSatoshis(needed)}, and the wallet can spend ${inSatoshis(total(coins))}`;
  return new WalletError('insufficientFunds', `${message}: send some Bitcoin Cash to ${address}`);
}
