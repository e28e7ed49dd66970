// This browser's account. Each network has its own, so a key never meets a chain by accident.

import { computed, effect, signal, untracked } from '@preact/signals';
import { loadDecoder } from '../decoder.js';
import { hostUrl, network } from '../host/connection.js';
import { watch } from '../host/watch.js';
import { read, readJson, removeAll, write, writeJson } from '../ui/storage.js';
import { decrypt, encrypt } from './vault.js';

/** @import { Wallet } from './wallet.js' */
/** @typedef {{ mnemonic: string, path: string, passphrase?: string } | { wif: string }} Secret */
/** @typedef {{ keep: 'encrypted', passphrase: string } | { keep: 'plain' | 'nowhere' }} Protection */

/**
 * As it is stored. `plain` and `encrypted` hold a `Secret` as JSON.
 *
 * @typedef {{ address: string, isBackedUp: boolean, plain?: string, encrypted?: import('./vault.js').Encrypted }} Account
 */

const storageName = () => `memo-account-${network.value}`;
/** By storage name, the accounts that were to be kept nowhere. */
const unstored = signal(/** @type {Record<string, Account | undefined>} */ ({}));
const unlocked = signal(/** @type {{ address: string, text: string } | null} */ (null));

export const account = computed(
  () =>
    unstored.value[storageName()] ?? readJson(storageName(), /** @type {Account | null} */ (null)),
);
export const address = computed(() => account.value?.address ?? null);
const secretText = computed(
  () =>
    account.value?.plain ??
    (unlocked.value?.address === address.value ? unlocked.value.text : null),
);
export const secret = computed(
  () => /** @type {Secret | null} */ (JSON.parse(secretText.value ?? 'null')),
);
export const isLocked = computed(() => account.value !== null && secretText.value === null);

export const wallet = signal(/** @type {Wallet | null} */ (null));
/** Null while it is unknown. */
export const balance = signal(/** @type {number | null} */ (null));
/** Why the wallet did not open, or its balance could not be read. */
export const walletError = signal(/** @type {unknown} */ (null));
let requestBalance = () => {};

export const refreshBalance = () => requestBalance();

export async function loadWalletCode() {
  const [code] = await Promise.all([import('./wallet.js'), loadDecoder()]).catch((cause) => {
    throw new Error('the wallet’s code did not load: check the connection, and reload the page', {
      cause,
    });
  });
  return code;
}

/** @param {Secret | null} from Null for a new account. */
export async function openWallet(from) {
  const options = {
    host: hostUrl.value,
    network: network.value ?? undefined,
    storage: { getItem: read, setItem: write },
  };
  const { Wallet } = await loadWalletCode();
  if (!from) return Wallet.create(options);
  if ('wif' in from) return Wallet.fromWif(from.wif, options);
  return Wallet.fromMnemonic(from.mnemonic, {
    ...options,
    path: from.path,
    passphrase: from.passphrase,
  });
}

/**
 * @param {Secret} key
 * @param {Protection} protection
 * @param {{ isBackedUp: boolean }} state
 */
export async function addAccount(key, protection, { isBackedUp }) {
  const [name, text, { address }] = [storageName(), JSON.stringify(key), await openWallet(key)];
  const kept = await protect(text, protection);
  // Another tab may have been quicker, and its key must not be overwritten.
  if (account.value) throw new Error('this browser has an account already');
  const added = { address, isBackedUp, ...kept };
  unlocked.value = { address, text };
  if (protection.keep === 'nowhere') {
    unstored.value = { ...unstored.value, [name]: added };
  } else if (!writeJson(name, added)) {
    write(name, null);
    throw new Error(
      'this browser lets the page store nothing: allow it site data, or bring an account and keep it nowhere',
    );
  }
}

/**
 * For an account that is unlocked.
 *
 * @param {Protection} protection
 */
export async function changeProtection(protection) {
  const [name, text, before] = [storageName(), secretText.value, account.value];
  if (!text || !before) return;
  const [{ address, isBackedUp }, kept] = [before, await protect(text, protection)];
  if (address !== account.value?.address) throw new Error('another tab has removed this account');
  unlocked.value = { address, text };
  if (!writeJson(name, { address, isBackedUp, ...kept }))
    throw new Error('the browser did not store that: allow the page site data');
  unstored.value = { ...unstored.value, [name]: undefined };
}

/**
 * @param {string} text
 * @param {Protection} protection
 */
async function protect(text, protection) {
  return protection.keep === 'encrypted'
    ? { encrypted: await encrypt(text, protection.passphrase) }
    : { plain: text };
}

/** @param {string} passphrase */
export async function unlock(passphrase) {
  const { address, encrypted } = account.value ?? {};
  if (address && encrypted)
    unlocked.value = { address, text: await decrypt(encrypted, passphrase) };
}

const locks = new BroadcastChannel('memo-lock');
locks.addEventListener('message', () => (unlocked.value = null));

/** In every tab. */
export function lock() {
  unlocked.value = null;
  locks.postMessage(null);
}

export function markBackedUp() {
  if (account.value?.isBackedUp === false)
    writeJson(storageName(), { ...account.value, isBackedUp: true });
}

/** With its drafts, and all else that is stored under its address. */
export function removeAccount() {
  if (address.value) removeAll(address.value);
  if (unstored.value[storageName()])
    unstored.value = { ...unstored.value, [storageName()]: undefined };
  else write(storageName(), null);
  lock();
}

// The wallet follows the secret and the host.
effect(() => {
  const [key, , stop] = [secret.value, hostUrl.value, new AbortController()];
  [wallet.value, balance.value, walletError.value] = [null, null, null];
  if (key)
    requestBalance = untracked(() => watch(() => readBalance(key, stop.signal), stop.signal));
  return () => stop.abort();
});

/**
 * @param {Secret} key
 * @param {AbortSignal} stopped
 */
async function readBalance(key, stopped) {
  try {
    const opened = wallet.value ?? (await openWallet(key));
    stopped.throwIfAborted();
    wallet.value = opened;
    const satoshis = await opened.balance();
    stopped.throwIfAborted();
    [balance.value, walletError.value] = [satoshis, null];
  } catch (error) {
    if (!stopped.aborted) walletError.value = error;
  }
}
