// Checks what a caller asks for, and turns it into outputs.

/** @import { ActionInput, Network } from "../slim.js" */
/** @import { Output } from "./transaction.js" */
/** @import { PublishOptions, SendOptions, WalletOptions } from "./types.js" */
import { MemoError, encodeAction, parseAddress, toHex } from '../slim.js';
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
  checkPositive('feeRate', options.feeRate);
  checkPositive('timeout', options.timeout);
  const { storage } = options;
  if (
    storage !== undefined &&
    !(typeof storage?.setItem === 'function' && isText(storage.getItem?.('memo-outbox')))
  ) {
    throw new WalletError(
      'invalidOption',
      "storage needs getItem and setItem, which return at once as localStorage's do",
    );
  }
}

/** @param {unknown} value */
const isText = (value) => typeof (value ?? '') === 'string';

/**
 * @param {string} name
 * @param {number | undefined} value
 */
function checkPositive(name, value) {
  if (value !== undefined && !(Number.isFinite(value) && value > 0)) {
    throw new WalletError('invalidOption', `${name} must be a number above 0`);
  }
}

/**
 * Gives a check that throws if a fee is above the caller's `maxFee`.
 * @param {SendOptions} options
 * @param {string[]} others The call's further options.
 */
export function feeLimit(options, others = []) {
  checkNames(options, [...others, 'maxFee']);
  const { maxFee } = options;
  checkPositive('maxFee', maxFee);
  return (/** @type {number} */ fee) => {
    if (maxFee === undefined || fee <= maxFee) return;
    throw new WalletError(
      'feeTooHigh',
      `the fee is now ${inSatoshis(fee)}, above the limit of ${maxFee}, so nothing was sent`,
    );
  };
}

/**
 * @param {string} address
 * @param {Network} network
 */
export function payeeScript(address, network) {
  const { script, type } = parseAddress(address, { network });
  if (type === 'p2sh' && /^\W*[23]/.test(address)) {
    const message =
      'an address in this old form may be a Bitcoin (BTC) one, where Bitcoin Cash is lost';
    throw new WalletError(
      'unsafeAddress',
      `${message}: ask the payee for one that starts with "bitcoincash:"`,
    );
  }
  return script;
}

/**
 * What an action sets, if a later one can set it otherwise.
 * @param {ActionInput} action
 * @param {Network} network
 */
export function settingOf(action, network) {
  const kind = action.action.toLowerCase().replace(/un(?=follow|mute)/, '');
  if (!/^set|follow$|^mute/.test(kind)) return undefined;
  const subject =
    'address' in action
      ? parseAddress(action.address, { network }).hash
      : 'topic' in action
        ? action.topic
        : '';
  return `${kind} ${subject}`;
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
  checkNames(options, ['pay', 'maxFee']);
  const payments = [options.pay ?? []].flat().map((payment) => {
    if (typeof payment?.address !== 'string')
      throw new WalletError('invalidOption', 'pay is a list of { address, satoshis }');
    const [{ satoshis }, script] = [payment, payeeScript(payment.address, network)];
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
 * The outputs of a poll's transaction, and then of each option's.
 * @param {{ question: string, options: readonly string[], pollType?: number | undefined }} poll
 * @param {Network} network
 * @param {string} txid Of the first.
 * @returns {Output[][]}
 */
export function pollOutputs({ question, options, pollType = 1 }, network, txid = NO_TXID) {
  if (
    typeof options !== 'object' ||
    !(options?.length >= 2 && options.length <= MOST_POLL_OPTIONS)
  ) {
    throw new WalletError(
      'invalidPoll',
      `a poll needs a list of 2 to ${MOST_POLL_OPTIONS} options`,
    );
  }
  if (![1, 2, 3].includes(pollType)) {
    throw new WalletError(
      'invalidPoll',
      'pollType is 1 for one choice, 2 for several, or 3 for ranked ones',
    );
  }
  /** @type {ActionInput[]} */
  const actions = [
    { action: 'pollCreate', pollType, optionCount: options.length, question },
    ...options.map((text) => /** @type {const} */ ({ action: 'pollOption', poll: txid, text })),
  ];
  return actions.map((action, index) => {
    try {
      return outputsFor(action, {}, network);
    } catch (error) {
      if (error instanceof MemoError)
        error.message = `in ${index > 0 ? `option ${index}` : 'the question'}, ${error.message}`;
      throw error;
    }
  });
}
