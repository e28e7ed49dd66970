// Seed phrases and WIF, held to libauth.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import * as libauth from '@bitauth/libauth';
import { PATHS, Wallet } from '../dist/esm/wallet.js';

// With its network given, a wallet asks no host until it needs coins.
const OFFLINE = { host: 'http://127.0.0.1:1', network: 'mainnet' };
const PHRASE = 'legal winner thank year wave sausage worth useful legal winner thank yellow';
const WORDS = PHRASE.split(' ');

function secretAt(path, passphrase) {
  const root = libauth.deriveHdPrivateNodeFromBip39Mnemonic(PHRASE, { passphrase });
  return libauth.deriveHdPath(root, path).privateKey;
}

const addressOf = (privateKey) => libauth.privateKeyToP2pkhCashAddress({ privateKey }).address;
const usual = secretAt("m/44'/145'/0'/0/0");

test('each wallet’s path, and an extra word, give the key that libauth derives', async () => {
  assert.equal((await Wallet.fromMnemonic(PHRASE, OFFLINE)).address, addressOf(usual));
  for (const [path, expected, passphrase] of [
    [PATHS.psf, "m/44'/245'/0'/0/0"],
    [PATHS.memoCash, "m/44'/0'/0'/0/0"],
    [' m/44h/145h/0’/0/7 ', "m/44'/145'/0'/0/7", 'Grüße'],
  ]) {
    const [wallet, secret] = [
      await Wallet.fromMnemonic(PHRASE, { ...OFFLINE, path, passphrase }),
      secretAt(expected, passphrase),
    ];
    assert.deepEqual(
      [wallet.address, wallet.wif],
      [addressOf(secret), libauth.encodePrivateKeyWif(secret, 'mainnet')],
    );
  }
});

test('a phrase or a key is read as people save it', async () => {
  const numbered = WORDS.map((word, index) => `${index + 1}. ${word}`).join('\r\n');
  for (const typed of [
    WORDS,
    numbered,
    `\ufeff“${PHRASE.toUpperCase()}”\n`,
    WORDS.join(',\u00a0'),
  ]) {
    assert.equal((await Wallet.fromMnemonic(typed, OFFLINE)).mnemonic, PHRASE);
  }
  const wif = libauth.encodePrivateKeyWif(usual, 'mainnet');
  for (const typed of [
    `\ufeff"${wif}"\r\n`,
    `${wif.slice(0, 26)}\n${wif.slice(26)}`,
    libauth.encodePrivateKeyWif(usual, 'testnet'),
  ]) {
    assert.equal((await Wallet.fromWif(typed, OFFLINE)).address, addressOf(usual));
  }
});

test('an old, uncompressed key keeps its own address', async () => {
  const wif = libauth.encodePrivateKeyWif(usual, 'mainnetUncompressed');
  const publicKey = libauth.secp256k1.derivePublicKeyUncompressed(usual);
  const wallet = await Wallet.fromWif(wif, OFFLINE);
  assert.deepEqual(
    [wallet.address, wallet.wif],
    [libauth.publicKeyToP2pkhCashAddress({ publicKey }).address, wif],
  );
});

test('a wrong phrase, key or path is refused with its cause', async () => {
  for (const [words, message] of [
    [WORDS.with(5, 'sausege'), /word 6, "sausege".*did you mean "sausage"/],
    [WORDS.with(0, 'xyzzy'), /word 1.*check its spelling/],
    [WORDS.with(0, 'winner').with(1, 'legal'), /checksum/],
    [WORDS.slice(1), /this has 11/],
    [undefined, /this has 0/],
  ]) {
    await assert.rejects(Wallet.fromMnemonic(words, OFFLINE), { code: 'invalidMnemonic', message });
  }
  const cut = libauth.encodePrivateKeyWif(usual, 'mainnet').slice(0, -1);
  for (const wif of [cut, undefined]) {
    const error = await Wallet.fromWif(wif, OFFLINE).catch((thrown) => thrown);
    assert.equal(error.code, 'invalidKey');
    assert.ok(!inspect(error).includes(cut));
  }
  await assert.rejects(Wallet.fromMnemonic(PHRASE, { ...OFFLINE, path: '44/145' }), {
    code: 'invalidOption',
  });
});

test('a new wallet comes back from its phrase, and a log of it shows no secret', async () => {
  const [wallet, other] = [await Wallet.create(OFFLINE), await Wallet.create(OFFLINE)];
  assert.notEqual(wallet.address, other.address);
  assert.equal((await Wallet.fromMnemonic(wallet.mnemonic, OFFLINE)).address, wallet.address);
  const logged = inspect(wallet, { depth: null }) + JSON.stringify(wallet);
  assert.ok(!logged.includes(wallet.wif) && !logged.includes(wallet.mnemonic));
});
