// Wallets for tests, and a reading of their transactions that owes nothing to the wallet.

import { binToHex, decodeTransactionUnsafe, hexToBin } from '@bitauth/libauth';
import { Wallet } from '../../dist/esm/wallet.js';

/** A new wallet, whose `sent` has the hex of each of its broadcasts. `relay` stands between it and the host. */
export async function newWallet(stage, { relay = (send) => send(), wif, ...options } = {}) {
  const sent = [];
  const spy = (url, init) => {
    if (init.body) sent.push(JSON.parse(init.body).hex);
    return relay(() => fetch(url, init), url);
  };
  const all = { host: stage.url, fetch: spy, ...options };
  return Object.assign(await (wif ? Wallet.fromWif(wif, all) : Wallet.create(all)), { sent });
}

export async function fundedWallet(stage, amounts, options) {
  const wallet = await newWallet(stage, options);
  await stage.fund(wallet.address, amounts);
  return wallet;
}

export const post = (wallet, text) => wallet.publish({ action: 'post', text });

export function parse(hex) {
  const { inputs, outputs } = decodeTransactionUnsafe(hexToBin(hex));
  return {
    inputs: inputs.map((it) => `${binToHex(it.outpointTransactionHash)}:${it.outpointIndex}`),
    amounts: outputs.map((it) => Number(it.valueSatoshis)),
  };
}

export async function textsBy(memo, { address }) {
  const texts = [];
  for await (const { text } of memo.accountPosts(address)) texts.unshift(text);
  return texts;
}
