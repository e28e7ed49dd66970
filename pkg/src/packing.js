// Bytes as printable ASCII that gzips almost as well as they do. Base64 would add a third, since
// it spells a byte differently at each position. Here a small byte is one character, and a larger
// one has another before it.

const BASE = 88;
const FIRST_DIGIT = 0x23;
const FIRST_CARRY = FIRST_DIGIT + BASE;

/** @param {Uint8Array} bytes */
export function pack(bytes) {
  const spell = (/** @type {number} */ byte) =>
    (byte < BASE ? '' : String.fromCharCode(FIRST_CARRY + Math.floor(byte / BASE))) +
    String.fromCharCode(FIRST_DIGIT + (byte % BASE));
  return Array.from(bytes, spell).join('');
}

/** @param {string} text */
export function unpack(text) {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    const carry = text.charCodeAt(at) > FIRST_CARRY ? text.charCodeAt(at++) - FIRST_CARRY : 0;
    bytes[length++] = carry * BASE + text.charCodeAt(at) - FIRST_DIGIT;
  }
  return bytes.subarray(0, length);
}
