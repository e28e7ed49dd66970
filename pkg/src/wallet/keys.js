// Keys, from seed phrases and WIF as people type them.

import { secp256k1 } from '@noble/curves/secp256k1.js';
import { ripemd160 } from '@noble/hashes/legacy.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { createBase58check } from '@scure/base';
import { HDKey } from '@scure/bip32';
import { generateMnemonic, mnemonicToSeed, validateMnemonic } from '@scure/bip39';
import { wordlist } from '@scure/bip39/wordlists/english.js';
import { WalletError } from './error.js';

/** @typedef {{ secret: Uint8Array, publicKey: Uint8Array, script: string }} Key */

/** Where wallets put a Memo account's key under its seed phrase. */
export const PATHS = Object.freeze({
  default: "m/44'/145'/0'/0/0",
  psf: "m/44'/245'/0'/0/0",
  memoCash: "m/44'/0'/0'/0/0",
});

const WORD_COUNTS = [12, 15, 18, 21, 24];
const [MAINNET, TESTNET] = [0x80, 0xef];
const base58 = createBase58check(sha256);

export const newMnemonic = () => generateMnemonic(wordlist);

/**
 * Case, numbering and punctuation are dropped.
 * @param {string | readonly string[]} typed
 */
export function parseMnemonic(typed) {
  const refuse = (/** @type {string} */ message) => new WalletError('invalidMnemonic', message);
  const text = [typed].flat().join(' ').normalize('NFKD').toLowerCase();
  const words = text.match(/[\p{L}\p{M}]+/gu) ?? [];
  if (!WORD_COUNTS.includes(words.length)) {
    throw refuse(`a seed phrase has 12, 15, 18, 21 or 24 words, and this has ${words.length}`);
  }
  for (const [index, word] of words.entries()) {
    if (wordlist.includes(word)) continue;
    // The first four letters tell the list's words apart.
    const meant = wordlist.find((it) => it.slice(0, 4) === word.slice(0, 4));
    const remedy = meant ? `did you mean "${meant}"?` : 'check its spelling';
    throw refuse(`word ${index + 1}, "${word}", is not in BIP39's English list: ${remedy}`);
  }
  if (!validateMnemonic(words.join(' '), wordlist)) {
    throw refuse("the seed phrase's checksum fails: check each word, and their order");
  }
  return words.join(' ');
}

/**
 * @param {string} mnemonic
 * @param {{ path?: string | undefined, passphrase?: string | undefined }} options
 */
export async function keyFromMnemonic(mnemonic, { path = PATHS.default, passphrase }) {
  const root = HDKey.fromMasterSeed(await mnemonicToSeed(mnemonic, passphrase));
  try {
    const { privateKey } = root.derive(path.trim().replace(/[hH’‘]/g, "'"));
    return keyOf(/** @type {Uint8Array} */ (privateKey), true);
  } catch (cause) {
    throw new WalletError('invalidOption', `path must look like ${PATHS.default}`, { cause });
  }
}

/**
 * A key of any network serves on all.
 * @param {string} wif
 */
export function keyFromWif(wif) {
  try {
    const bytes = base58.decode(wif.replace(/[\s"'“”]/g, ''));
    const isCompressed = bytes.length === 34 && bytes[33] === 1;
    if ((bytes[0] === MAINNET || bytes[0] === TESTNET) && (isCompressed || bytes.length === 33)) {
      return keyOf(bytes.slice(1, 33), isCompressed);
    }
  } catch {
    // The cause is dropped, since it may quote the key.
  }
  const message =
    'this is no private key in WIF, which has 51 or 52 characters: copy it again, whole';
  throw new WalletError('invalidKey', message);
}

/**
 * @param {Key} key
 * @param {boolean} isMainnet
 */
export function toWif({ secret, publicKey }, isMainnet) {
  const suffix = publicKey.length === 33 ? [1] : [];
  return base58.encode(Uint8Array.of(isMainnet ? MAINNET : TESTNET, ...secret, ...suffix));
}

/**
 * @param {Uint8Array} secret
 * @param {boolean} isCompressed
 * @returns {Key}
 */
function keyOf(secret, isCompressed) {
  const publicKey = secp256k1.getPublicKey(secret, isCompressed);
  return { secret, publicKey, script: `76a914${bytesToHex(ripemd160(sha256(publicKey)))}88ac` };
}
