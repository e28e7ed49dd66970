// Writes and signs a transaction, and reads the outputs of another. Scripts are in hex.

/** @import { Key } from "./keys.js" */
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js';

/** @typedef {{ txid: string, vout: number, satoshis: number }} Input */
/** @typedef {{ satoshis: number, script: string }} Output */

const VERSION = '02000000';
const SEQUENCE = 'ffffffff';
const LOCK_TIME = '00000000';
/** `SIGHASH_ALL | SIGHASH_FORKID` */
const SIGHASH_ALL = 0x41;
/** DER with a low S, and the type. */
const LONGEST_SIGNATURE = 72;

const reversed = (/** @type {string} */ hex) => bytesToHex(hexToBytes(hex).reverse());
const hash = (/** @type {string} */ hex) => bytesToHex(sha256(sha256(hexToBytes(hex))));
/** @type {(value: number, bytes: number) => string} */
const integer = (value, bytes) => reversed(value.toString(16).padStart(2 * bytes, '0'));
/** Nothing in a transaction that nodes relay needs the longer forms. */
const count = (/** @type {number} */ value) =>
  value < 0xfd ? integer(value, 1) : `fd${integer(value, 2)}`;
const sized = (/** @type {string} */ hex) => count(hex.length / 2) + hex;
const outpoint = (/** @type {Input} */ { txid, vout }) => reversed(txid) + integer(vout, 4);
const output = (/** @type {Output} */ { satoshis, script }) => integer(satoshis, 8) + sized(script);

/** @param {string} hex */
export const txidOf = (hex) => reversed(hash(hex));

/** @param {Key} key */
export const inputBytes = ({ publicKey }) => 36 + 3 + LONGEST_SIGNATURE + publicKey.length + 4;

/**
 * At most a byte or two too many for each input.
 * @param {Key} key
 * @param {number} inputs
 * @param {Output[]} outputs
 */
export function sizeOf(key, inputs, outputs) {
  const framing = VERSION + count(inputs) + count(outputs.length) + LOCK_TIME;
  return outputs.reduce(
    (sum, it) => sum + outputBytes(it),
    framing.length / 2 + inputs * inputBytes(key),
  );
}

/** @param {Pick<Output, "script">} output */
export const outputBytes = ({ script }) => 8 + sized(script).length / 2;

/**
 * @param {Key} key It owns every input.
 * @param {Input[]} inputs
 * @param {Output[]} outputs
 */
export function sign(key, inputs, outputs) {
  const payments = outputs.map(output).join('');
  const before =
    VERSION + hash(inputs.map(outpoint).join('')) + hash(SEQUENCE.repeat(inputs.length));
  const after = SEQUENCE + hash(payments) + LOCK_TIME + integer(SIGHASH_ALL, 4);
  const signed = inputs.map((input) => {
    const digest = hash(
      before + outpoint(input) + sized(key.script) + integer(input.satoshis, 8) + after,
    );
    // Without randomness, another device's equal payment from the same coin would pass for a repeat.
    const der = secp256k1.sign(hexToBytes(digest), key.secret, {
      prehash: false,
      format: 'der',
      extraEntropy: true,
    });
    const script =
      sized(bytesToHex(der) + integer(SIGHASH_ALL, 1)) + sized(bytesToHex(key.publicKey));
    return outpoint(input) + sized(script) + SEQUENCE;
  });
  return (
    VERSION + count(inputs.length) + signed.join('') + count(outputs.length) + payments + LOCK_TIME
  );
}

/**
 * A CashTokens prefix stays part of the script.
 * @param {string} hex A transaction that has been held to its txid.
 * @returns {Output[]}
 */
export function outputsOf(hex) {
  let at = VERSION.length;
  const take = (/** @type {number} */ bytes) => hex.slice(at, (at += 2 * bytes));
  const takeInteger = (/** @type {number} */ bytes) => parseInt(reversed(take(bytes)), 16);
  const takeCount = () => {
    const first = takeInteger(1);
    return first < 0xfd ? first : takeInteger(2 ** (first - 0xfc));
  };
  for (let inputs = takeCount(); inputs > 0 && at < hex.length; inputs--) {
    take(36);
    take(takeCount() + 4);
  }
  const outputs = [];
  for (let left = takeCount(); left > 0 && at < hex.length; left--) {
    outputs.push({ satoshis: takeInteger(8), script: take(takeCount()) });
  }
  return outputs;
}
