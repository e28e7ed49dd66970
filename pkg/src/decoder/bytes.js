/** @import { Input } from "./types.js" */
import { MemoError, blame, wrongType } from './error.js';

/** Eight times today's block limit, and well within what WASM can address. */
const MAX_BYTES = 256 * 1024 * 1024;
const QUOTES = '"\'`“”‘’';
const SPACING = /[\s\u200b]/;

const PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
/** The value of each ASCII character as a digit, or -1. */
const DIGITS = Int8Array.from({ length: 128 }, (_, code) => {
  const digit = parseInt(String.fromCharCode(code), 16);
  return Number.isNaN(digit) ? -1 : digit;
});

/** Allocating costs as much as reading a transaction's hex, so short inputs share this. */
const scratch = new Uint8Array(4096);

/**
 * Bytes as lower-case hex.
 * @param {Input} input
 * @returns {string}
 */
export function toHex(input) {
  let hex = '';
  for (const byte of borrowBytes(input)) hex += PAIRS[byte] ?? '';
  return hex;
}

/**
 * Reads hex as people paste it: in either case, with white space, `0x` or quotes around it.
 * Bytes are passed on without a copy.
 * @param {Input} input
 * @returns {Uint8Array}
 */
export function toBytes(input) {
  return ownBytes(input);
}

/**
 * @param {unknown} input
 * @param {string} [field] What a message blames.
 */
export function ownBytes(input, field) {
  const bytes = borrowBytes(input, field);
  return typeof input === 'string' && bytes.buffer === scratch.buffer ? bytes.slice() : bytes;
}

/**
 * The result holds only until the next call.
 * @param {unknown} input
 * @param {string} [field]
 * @returns {Uint8Array}
 */
export function borrowBytes(input, field) {
  const bytes = typeof input === 'string' ? fromHex(input, field) : view(input, field);
  if (bytes.length > MAX_BYTES) {
    throw new MemoError('tooLarge', `${blame(field)}the input is over 256 MiB`, { field });
  }
  return bytes;
}

/**
 * @param {unknown} input
 * @param {string | undefined} field
 */
function view(input, field) {
  // `instanceof` would refuse what comes from another realm, such as a frame or Jest.
  const isBuffer = !ArrayBuffer.isView(input) && isArrayBuffer(input);
  if (isBuffer) return input.byteLength ? new Uint8Array(input) : new Uint8Array();
  if (!ArrayBuffer.isView(input)) throw wrongType('invalidInput', 'hex or bytes', input, field);
  // A buffer that was transferred is empty, and cannot be read.
  if (input.byteLength === 0) return new Uint8Array();
  if (input instanceof Uint8Array) return input;
  return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
}

/**
 * @param {unknown} value
 * @returns {value is ArrayBuffer}
 */
function isArrayBuffer(value) {
  return /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value));
}

/**
 * @param {string} text
 * @param {string | undefined} field
 */
function fromHex(text, field) {
  const most = text.length >>> 1;
  const bytes = most <= scratch.length ? scratch : new Uint8Array(most);
  let invalid = -(text.length & 1);
  for (let i = 0; i < most; i++) {
    const byte = (digitAt(text, 2 * i) << 4) | digitAt(text, 2 * i + 1);
    invalid |= byte;
    bytes[i] = byte;
  }
  return bytes.subarray(0, invalid < 0 ? readPasted(text, bytes, field) : most);
}

/**
 * @param {string} text
 * @param {number} index
 */
function digitAt(text, index) {
  return DIGITS[text.charCodeAt(index)] ?? -1;
}

/**
 * Fills `bytes`, and returns how many there are.
 * @param {string} text
 * @param {Uint8Array} bytes
 * @param {string | undefined} field
 */
function readPasted(text, bytes, field) {
  const isSpace = (/** @type {number} */ at) => SPACING.test(text.charAt(at));
  const isPadding = (/** @type {number} */ at) => isSpace(at) || QUOTES.includes(text.charAt(at));
  let [start, end] = [0, text.length];
  while (start < end && isPadding(start)) start++;
  while (start < end && isPadding(end - 1)) end--;

  let [count, byte] = [0, 0];
  for (let at = start; at < end; at++) {
    const digit = digitAt(text, at);
    const isPrefix = digit === 0 && /x/i.test(text.charAt(at + 1));
    if (isPrefix && (at === start || isSpace(at - 1))) {
      at++;
    } else if (digit >= 0) {
      byte = ((byte << 4) | digit) & 0xff;
      bytes[count++ >>> 1] = byte;
    } else if (!isSpace(at)) {
      const found = JSON.stringify(String.fromCodePoint(text.codePointAt(at) ?? 0));
      const message = `${blame(field)}this is not hex: character ${at + 1} is ${found}`;
      throw new MemoError('invalidHex', message, { offset: at, field });
    }
  }
  if (count % 2 === 1) {
    const message = `${blame(field)}the hex has an odd number of digits (${count}); is some of it missing?`;
    throw new MemoError('invalidHex', message, { offset: end, field });
  }
  return count / 2;
}
