/** @import { Input, NetworkOptions } from "../decoder/types.js" */
/** @import { Mined, Proof, ProofStep, Proven, VerifyOptions } from "./types.js" */
import * as wasm from '../generated/verifier.js';
import { MemoError, addressFromScript, decodeTransaction, toBytes, toHex } from '../slim.js';
import { refusal } from './refusal.js';

const HEADER_BYTES = 80;
const HASH_BYTES = 32;
/** The consensus limit. */
const TRANSACTION_BYTES = 1_000_000;
/** Twice what a host gives. */
const PARENTS_BYTES = 8 << 20;
const LONGEST_BRANCH = 32;

/**
 * Checks the author's signature and, if the proof has a block, its branch and its header's work.
 * It throws a `MemoError` with the code `invalidProof`, whose `field` names the step that failed.
 * @param {Proof} proof
 * @param {VerifyOptions} [options]
 * @returns {Proven}
 */
export function verifyProof(proof, options) {
  const { minDifficulty, ...rest } = options ?? {};
  // This refuses a wrong option, which is no fault of the proof.
  addressFromScript('', rest);
  const floor = floorFor(rest.network ?? 'mainnet', minDifficulty);

  const [raw, { txid, actions }] = step('transaction', () => {
    const raw = bytesOf(proof?.transaction, 'the transaction');
    const decoded = decodeTransaction(raw, rest);
    if (!isSame(proof.txid, decoded.txid)) throw new Error('the transaction has another txid');
    return /** @type {const} */ ([raw, decoded]);
  });
  const keyHash = step('parents', () => {
    const parents = listOf(proof.parents, 'parents').map((it) => bytesOf(it, 'a parent'));
    const lengths = Uint32Array.from(parents, (it) => it.length);
    return wasm.proveAuthor(raw, joined(parents), lengths);
  });
  const mined = proof.block === null ? null : step('branch', () => checkBlock(raw, proof, floor));
  return { txid, author: addressOf(keyHash, rest), actions, mined };
}

/**
 * The author of a bare transaction of one input, if its signature proves one, and else null.
 * @param {Input} transaction
 * @param {NetworkOptions} [options]
 * @returns {string | null}
 */
export function verifyAuthor(transaction, options) {
  const raw = toBytes(transaction);
  const mayHaveOne = decodeTransaction(raw, options).signer && raw.length <= TRANSACTION_BYTES;
  return mayHaveOne ? addressOf(wasm.searchAuthor(raw), options) : null;
}

/**
 * @param {Uint8Array} raw
 * @param {Proof} proof
 * @param {number} floor
 * @returns {Mined}
 */
function checkBlock(raw, { block }, floor) {
  if (!block) throw new Error('block is neither an object nor null');
  const header = bytesOf(block.header, 'the header', HEADER_BYTES);
  const branch = listOf(block.branch, 'branch').map((it) => bytesOf(it, 'a hash', HASH_BYTES));
  if (block.index !== block.index >>> 0 || branch.length > LONGEST_BRANCH)
    throw new Error('the index or the branch is out of range');
  const found = wasm.verifyInclusion(raw, header, block.index, joined(branch), floor);
  const hash = toHex(found.subarray(0, HASH_BYTES));
  if (!isSame(block.hash, hash)) throw refusal('header', 'the header has another hash');
  const figures = new DataView(found.buffer, HASH_BYTES);
  return { hash, time: figures.getUint32(0) * 1000, difficulty: figures.getFloat64(4) };
}

/**
 * @param {string} network
 * @param {number | undefined} wanted
 */
function floorFor(network, wanted) {
  const least = wasm.leastDifficulty(network);
  if (wanted === undefined || (typeof wanted === 'number' && wanted >= least))
    return wanted ?? least;
  const message = `minDifficulty: expected a number of at least ${least}`;
  throw new MemoError('invalidOption', message, { field: 'minDifficulty' });
}

/**
 * @template Result
 * @param {ProofStep} field
 * @param {() => Result} check The WASM throws `field: message`.
 */
function step(field, check) {
  try {
    return check();
  } catch (thrown) {
    if (thrown instanceof MemoError && thrown.code === 'invalidProof') throw thrown;
    if (thrown instanceof Error) throw refusal(field, thrown.message, thrown);
    const [part, message = ''] = String(thrown).split(': ');
    throw refusal(/** @type {ProofStep} */ (part), message);
  }
}

/**
 * @param {Input} input
 * @param {string} name
 * @param {number} [length]
 */
function bytesOf(input, name, length) {
  if (input === undefined || input === null) throw new Error(`${name} is missing`);
  const bytes = toBytes(input);
  if (length ? bytes.length === length : bytes.length <= TRANSACTION_BYTES) return bytes;
  throw new Error(`${name} cannot have ${bytes.length} bytes`);
}

/**
 * @template Item
 * @param {readonly Item[]} list
 * @param {string} name
 */
function listOf(list, name) {
  if (/** @type {boolean} */ (Array.isArray(list))) return list;
  throw new Error(`${name} is not a list`);
}

/** @param {Uint8Array[]} parts */
function joined(parts) {
  const length = parts.reduce((sum, it) => sum + it.length, 0);
  if (length > PARENTS_BYTES) throw new Error('the parents have over 8 MiB');
  const whole = new Uint8Array(length);
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** @type {(claimed: string | undefined, hash: string) => boolean} */
const isSame = (claimed, hash) => claimed === undefined || toHex(claimed) === hash;

/** @type {(keyHash: Uint8Array, options?: NetworkOptions) => string | null} */
const addressOf = (keyHash, options) =>
  keyHash.length > 0 ? addressFromScript(`76a914${toHex(keyHash)}88ac`, options) : null;
