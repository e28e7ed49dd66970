// A cursor over bytes that names what it passes. It only locates fields: what they mean is the
// decoder's to say.

/**
 * @typedef {'framing' | 'opcode' | 'code' | 'text' | 'reference' | 'account' | 'signature' | 'number' | 'data' | 'fault'} Kind
 * @typedef {{ kind: Kind, label: string, note: string, value?: string | undefined }} Meaning
 * @typedef {Meaning & { start: number, end: number }} Field
 * @typedef {{ title: string, fields: Field[] }} Section
 */

/** @param {Uint8Array} bytes */
export function toHex(bytes, separator = '') {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(separator);
}

/** @param {Uint8Array} hash In wire order. */
export const displayHash = (hash) => toHex(hash.toReversed());

/** @param {Uint8Array} bytes */
export const littleEndian = (bytes) => bytes.reduceRight(appendByte, 0n);

/** @param {Uint8Array} bytes */
export const bigEndian = (bytes) => bytes.reduce(appendByte, 0n);

/**
 * @param {bigint} sum
 * @param {number} byte
 */
function appendByte(sum, byte) {
  return (sum << 8n) | BigInt(byte);
}

export class Reader {
  /** @type {Field[]} */
  #fields = [];

  /** @param {Uint8Array} bytes */
  constructor(bytes, position = 0, end = bytes.length) {
    this.bytes = bytes;
    this.position = position;
    this.end = end;
  }

  get left() {
    return this.end - this.position;
  }

  /** Shorter than `length` at the end. */
  peek(length = this.left) {
    return this.bytes.subarray(this.position, Math.min(this.position + length, this.end));
  }

  /**
   * @param {number} length
   * @param {Meaning} meaning
   */
  take(length, meaning) {
    if (length > this.left) throw new RangeError(`the data ends at byte ${this.end}`);
    const start = this.position;
    this.position += length;
    if (length > 0) this.#fields.push({ ...meaning, start, end: this.position });
  }

  /**
   * Takes a little-endian integer.
   *
   * @param {number} length
   * @param {Meaning} meaning
   * @param {(value: bigint) => string} show
   */
  takeNumber(length, meaning, show = String) {
    this.take(length, { ...meaning, value: show(littleEndian(this.peek(length))) });
  }

  /** @param {Meaning} meaning */
  takeHash(meaning) {
    this.take(32, { ...meaning, value: displayHash(this.peek(32)) });
  }

  /** @param {Meaning} meaning */
  compactSize(meaning) {
    const first = this.peek(1)[0] ?? 0;
    const length = first < 0xfd ? 1 : 1 + 2 ** (first - 0xfc);
    const value = first < 0xfd ? first : littleEndian(this.peek(length).subarray(1));
    this.take(length, { ...meaning, value: String(value) });
    return Number(value);
  }

  /**
   * Runs `walk` with the end moved to `length` bytes from here.
   *
   * @param {number} length
   * @param {() => void} walk
   */
  within(length, walk) {
    const { end } = this;
    this.end = Math.min(this.position + length, end);
    walk();
    this.end = end;
  }

  /**
   * All that was taken since the last section.
   *
   * @param {string} title
   * @returns {Section}
   */
  section(title) {
    return { title, fields: this.#fields.splice(0) };
  }
}
