// Checks what a caller asks for, and turns it into outputs.

/** @import { ActionInput, Network } from "../slim.js" */
/** @import { Output } from "./transaction.js" */
/** @import { PublishOptions, WalletOptions } from "./types.js" */
import { encodeAction, parseAddress, toHex } from '../slim.js';
import { WalletError, inSatoshis } from './error.js';
import { dustLimit } from './selection.js';

const WALLET_OPTIONS = [
  'host',
  'path',
  'passphrase',
  'network',
  'feeRate',
  'timeout',
  'storage',
  'fetch',
];
const MOST_POLL_OPTIONS = 255;
/** Stands for a transaction that is yet to be made. */
export const NO_TXID = '0'.repeat(64);

/** @param {WalletOptions} options */
export function checkOptions(options) {
  checkNames(options, WALLET_OPTIONS);
  for (const name of /** @type {const} */ (['feeRate', 'timeout'])) {
    const value = options[name];
    if (value !== undefined && !(Number.isFinite(value) && value > 0)) {
      throw new WalletError('invalidOption', `${name} must be a number above 0`);
    }
  }
}

/**
 * A misspelt option would otherwise be dropped in silence, and a payment with it.
 * @param {unknown} options
 * @param {string[]} names
 */
export function checkNames(options, names) {
  const isObject = typeof options === 'object' && options !== null;
  const unknown = isObject && Object.keys(options).find((name) => !names.includes(name));
  if (isObject && unknown === undefined) return;
  const fault = isObject ? `${unknown} is not an option` : 'the options must be an object';
  throw new WalletError('invalidOption', `${fault}; these are: ${names.join(', ')}`);
}

/**
 * @param {ActionInput} action
 * @param {PublishOptions} options
 * @param {Network} network
 * @returns {Output[]}
 */
export function outputsFor(action, options, network) {
  checkNames(options, ['pay']);
  const payments = [options.pay ?? []].flat().map(({ address, satoshis }) => {
    const { script } = parseAddress(address, { network });
    if (!Number.isSafeInteger(satoshis)) {
      throw new WalletError(
        'invalidAmount',
        'satoshis must be a whole number; 1 BCH is 100,000,000 of them',
      );
    }
    if (satoshis < dustLimit(script)) {
      throw new WalletError(
        'invalidAmount',
        `nodes relay no payment this small: pay ${inSatoshis(dustLimit(script))} or more`,
      );
    }
    return { satoshis, script };
  });
  return [{ satoshis: 0, script: toHex(encodeAction(action, { network })) }, ...payments];
}

/**
 * @param {string} question
 * @param {readonly string[]} options
 * @param {number} pollType
 * @param {string} poll The txid of the first action.
 * @returns {[ActionInput, ...ActionInput[]]}
 */
export function pollActions(question, options, pollType, poll = NO_TXID) {
  if (
    typeof options !== 'object' ||
    !(options?.length >= 2 && options.length <= MOST_POLL_OPTIONS)
  ) {
    throw new WalletError(
      'invalidPoll',
      `a poll needs a list of 2 to ${MOST_POLL_OPTIONS} options`,
    );
  }
  return [
    { action: 'pollCreate', pollType, optionCount: options.length, question },
    ...options.map((text) => /** @type {const} */ ({ action: 'pollOption', poll, text })),
  ];
}
