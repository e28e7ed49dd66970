// Works out whether bytes are a transaction, a script or a block, and decodes them.

import { HEADER_BYTES } from '../bytes/block.js';
import {
  MemoError,
  decodeBlock,
  decodeScript,
  decodeTransaction,
  toBytes,
  toHex,
} from '#pkg/slim.js';

/** @import { DecodedBlock, DecodedScript, DecodedTransaction, Network } from '#pkg/slim.js' */
/**
 * @typedef {'transaction' | 'script' | 'block'} Shape
 * @typedef {{ network: Network, spent: (string | null)[] }} Options
 * @typedef {{ bytes: Uint8Array, isFromHost?: boolean } & Options & (
 *   { shape: 'transaction', decoded: DecodedTransaction } |
 *   { shape: 'script', decoded: DecodedScript } |
 *   { shape: 'block', decoded: DecodedBlock })} Inspection
 */

/** OP_RETURN, P2PKH, the two kinds of P2SH, and a token prefix. */
const SCRIPT_OPENINGS = [0x6a, 0x76, 0xa9, 0xaa, 0xef];
const MEMO_PREFIX = '6a026d';
const TXID_BYTES = 32;

/**
 * @param {Uint8Array} bytes
 * @param {Shape | null} shape Null to tell by the bytes.
 * @param {Options} options
 * @returns {Inspection}
 */
export function inspect(bytes, shape, options) {
  if (shape) return decodeAs(shape, bytes, options);
  const likeliest = guessShape(bytes);
  try {
    return decodeAs(likeliest, bytes, options);
  } catch (error) {
    // The first blocks have a transaction's version.
    if (likeliest !== 'transaction' || !(error instanceof MemoError)) throw error;
    try {
      return decodeAs('block', bytes, options);
    } catch {
      throw error;
    }
  }
}

/**
 * @param {Uint8Array} bytes
 * @returns {Shape}
 */
function guessShape(bytes) {
  const [first = 0, ...restOfVersion] = bytes.subarray(0, 4);
  if (SCRIPT_OPENINGS.includes(first)) return 'script';
  const hasTransactionVersion = first <= 2 && restOfVersion.every((byte) => byte === 0);
  const hasBlockVersion = first <= 4 && !hasTransactionVersion;
  return hasBlockVersion && bytes.length >= HEADER_BYTES ? 'block' : 'transaction';
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} bytes
 * @param {Options} options
 * @returns {Inspection}
 */
function decodeAs(shape, bytes, options) {
  const { network } = options;
  switch (shape) {
    case 'transaction':
      return {
        shape,
        bytes,
        ...options,
        decoded: decodeTransaction(bytes, options.spent.length > 0 ? options : { network }),
      };
    case 'script':
      return { shape, bytes, ...options, decoded: decodeScript(bytes, { network }) };
    case 'block':
      return { shape, bytes, ...options, decoded: decodeBlock(bytes, { network }) };
  }
}

/** @param {Uint8Array} bytes */
export function isTxid(bytes) {
  return bytes.length === TXID_BYTES && !toHex(bytes).startsWith(MEMO_PREFIX);
}

/**
 * A file holds either hex or the bytes themselves.
 *
 * @param {Uint8Array} content
 */
export function fileBytes(content) {
  const start = new TextDecoder().decode(content.subarray(0, HEADER_BYTES));
  const isText = !/[^\t\n\r -~]/.test(start);
  return isText ? toBytes(new TextDecoder().decode(content)) : content;
}
