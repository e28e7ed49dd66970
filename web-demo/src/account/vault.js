// Encrypts a text under a passphrase, with WebCrypto.

import { toBytes, toHex } from '#pkg/slim.js';

/** @typedef {{ iterations: number, salt: string, iv: string, data: string }} Encrypted */

/** OWASP's figure for PBKDF2 with SHA-256. */
const ITERATIONS = 600_000;

const random = (/** @type {number} */ length) =>
  toHex(crypto.getRandomValues(new Uint8Array(length)));
const bytes = (/** @type {string} */ hex) => Uint8Array.from(toBytes(hex));

/**
 * @param {string} text
 * @param {string} passphrase
 * @returns {Promise<Encrypted>}
 */
export async function encrypt(text, passphrase) {
  const box = { iterations: ITERATIONS, salt: random(16), iv: random(12) };
  const data = await crypto.subtle.encrypt(
    { name: 'AES-GCM', iv: bytes(box.iv) },
    await keyOf(box, passphrase),
    new TextEncoder().encode(text),
  );
  return { ...box, data: toHex(new Uint8Array(data)) };
}

/**
 * @param {Encrypted} box
 * @param {string} passphrase
 */
export async function decrypt(box, passphrase) {
  const key = await keyOf(box, passphrase);
  try {
    return new TextDecoder().decode(
      await crypto.subtle.decrypt({ name: 'AES-GCM', iv: bytes(box.iv) }, key, bytes(box.data)),
    );
  } catch (cause) {
    throw new Error(
      'that is not the passphrase. Try again, or remove the account here and bring it back from its seed phrase or key',
      { cause },
    );
  }
}

/**
 * @param {Pick<Encrypted, 'iterations' | 'salt'>} box
 * @param {string} passphrase
 */
async function keyOf({ iterations, salt }, passphrase) {
  // Keyboards differ in how they compose an accent, and a phone's adds a space after a word.
  const typed = new TextEncoder().encode(passphrase.normalize('NFKC').trim());
  const material = await crypto.subtle.importKey('raw', typed, 'PBKDF2', false, ['deriveKey']);
  const derivation = { name: 'PBKDF2', hash: 'SHA-256', iterations, salt: bytes(salt) };
  return crypto.subtle.deriveKey(derivation, material, { name: 'AES-GCM', length: 256 }, false, [
    'encrypt',
    'decrypt',
  ]);
}
