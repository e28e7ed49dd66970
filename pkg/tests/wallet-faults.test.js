// What the wallet does when the network, the node, the host or its caller fails it.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { parseAddress } from '../dist/esm/index.js';
import { Wallet } from '../dist/esm/wallet.js';
import { address as MAINNET_ADDRESS } from './support/samples.js';
import { fundedWallet, newWallet, parse, post, textsBy } from './support/wallet.js';

const stage = await Stage.start();
after(() => stage.close());
const memo = new MemoClient(stage.url);
const payee = await stage.address(0);
const scriptOf = ({ address }) => parseAddress(address, { network: 'regtest' }).script;

/** The host gets each broadcast, and its replies are lost while `line.isCut`. */
function lossy(line) {
  return async (send, url) => {
    const reply = await send();
    if (line.isCut && url.pathname.endsWith('/broadcast'))
      throw new DOMException('late', 'TimeoutError');
    return reply;
  };
}

/** Changes the replies under `path`. */
function lying(path, change) {
  return async (send, url) => {
    const reply = await send();
    return url.pathname.startsWith(path) ? Response.json(change(await reply.json())) : reply;
  };
}

test('a retry after a lost reply sends the same bytes, also after a restart and a block', async () => {
  const [line, kept] = [{ isCut: true }, new Map()];
  const storage = {
    getItem: (name) => kept.get(name) ?? null,
    setItem: (name, text) => kept.set(name, text),
  };
  const first = await fundedWallet(stage, [50_000], { relay: lossy(line), storage });
  const error = await first.send(payee, 1000, 'once').catch((thrown) => thrown);
  assert.equal(error.code, 'unavailable');
  assert.match(error.message, /may have been sent/);
  assert.ok(![...kept.values()].join().includes(first.wif));

  await post(await newWallet(stage, { wif: first.wif }), 'spends its change');
  await stage.mine();
  const restarted = await newWallet(stage, { wif: first.wif, storage });
  const { txid, isRepeat } = await restarted.send(payee, 1000, 'once');
  assert.deepEqual([txid, isRepeat], [error.txid, true]);
  assert.equal(new Set([...first.sent, ...restarted.sent]).size, 1);
  assert.equal((await memo.sends(first.address).page()).items.length, 1);

  assert.notEqual((await restarted.send(payee, 1000, 'once')).txid, error.txid);
});

test('a listing that falls between another device’s coin and its change is asked for again', async () => {
  let gaps = 0;
  const relay = lying('/v1/coins', (page) => (gaps-- > 0 ? { ...page, items: [] } : page));
  const phone = await fundedWallet(stage, [50_000], { relay });
  await post(phone, 'first');
  await post(await newWallet(stage, { wif: phone.wif }), 'spends its change');
  gaps = 2;
  await post(phone, 'third');
  assert.equal((await textsBy(memo, phone)).length, 3);
});

test('a lost reply does not swallow a later withdrawal, or a follow after an unfollow', async () => {
  const line = { isCut: true };
  const [wallet, cold] = [
    await fundedWallet(stage, [50_000], { relay: lossy(line) }),
    await newWallet(stage),
  ];
  const follow = (action) => wallet.publish({ action, address: payee });
  await assert.rejects(follow('follow'), { code: 'unavailable' });
  await assert.rejects(wallet.withdraw(cold.address), { code: 'unavailable' });
  line.isCut = false;
  await stage.fund(wallet.address, [70_000]);
  await follow('unfollow');
  assert.equal((await follow('follow')).isRepeat, false);
  assert.equal((await memo.following(wallet.address).page()).items.length, 1);
  const { satoshis } = await wallet.withdraw(cold.address);
  assert.deepEqual([await wallet.balance(), await cold.balance()], [0, satoshis]);
});

test('two devices that make the same payment from the same coin make two', async () => {
  const [phone, shop] = [await fundedWallet(stage), await newWallet(stage)];
  const laptop = await newWallet(stage, { wif: phone.wif });
  await laptop.balance();
  for (const device of [phone, laptop]) await device.send(shop.address, 1000);
  assert.equal(await shop.balance(), 2000);
});

test('a poll that failed halfway goes on where it stopped', async () => {
  const line = { isCut: false };
  let broadcasts = 0;
  const relay = (send, url) => {
    if (url.pathname.endsWith('/broadcast') && ++broadcasts === 2) line.isCut = true;
    return lossy(line)(send, url);
  };
  const wallet = await fundedWallet(stage, [50_000], { relay });
  await assert.rejects(wallet.poll('Which?', ['a', 'b', 'c']), { code: 'unavailable' });
  line.isCut = false;
  const { txid } = await wallet.poll('Which?', ['a', 'b', 'c']);
  assert.deepEqual(await textsBy(memo, wallet), ['Which?']);
  assert.deepEqual(
    (await memo.poll(txid)).poll.options.map(({ text }) => text),
    ['a', 'b', 'c'],
  );
});

test('a poll that cannot be finished is not begun', async () => {
  const wallet = await fundedWallet(stage, [1000]);
  await assert.rejects(wallet.poll('Which?', ['a', 'b', 'c', 'd', 'e']), {
    code: 'insufficientFunds',
  });
  await assert.rejects(wallet.poll('Which?', ['a', 'b'.repeat(300)]), { code: 'textTooLong' });
  await assert.rejects(wallet.poll('Which?', ['a']), { code: 'invalidPoll' });
  assert.deepEqual(wallet.sent, []);
});

test('while the node is down a queue fails as one, and loses nothing', async () => {
  const wallet = await fundedWallet(stage, [50_000]);
  const { fee } = await post(wallet, 'before');
  await stage.stopNode();
  const outcomes = await Promise.allSettled(['a', 'b', 'c'].map((text) => post(wallet, text)));
  await stage.startNode();
  for (const { reason } of outcomes)
    assert.match(`${reason.code} ${reason.message}`, /^unavailable .*try again later/);
  assert.equal(new Set(wallet.sent).size, 2);
  assert.equal(await wallet.balance(), 50_000 - fee);
  await post(wallet, 'a');
  assert.deepEqual(await textsBy(memo, wallet), ['before', 'a']);
});

test('a dropped transaction’s coin is spent again', async () => {
  const wallet = await fundedWallet(stage, [50_000]);
  await stage.evict((await post(wallet, 'dropped')).txid);
  await post(wallet, 'kept');
  assert.deepEqual(await textsBy(memo, wallet), ['kept']);
});

test('the fee follows the node’s minimum, up to a limit that the caller may lift', async (t) => {
  t.after(() => stage.setRelayFee(1000));
  const wallet = await fundedWallet(stage, [500_000]);
  await post(wallet, 'at 1');
  await stage.setRelayFee(2500);
  await assert.rejects(wallet.publish({ action: 'post', text: 'x' }, { maxFee: 300 }), {
    code: 'feeTooHigh',
  });
  const [{ fee }, bytes] = [await post(wallet, 'at 2.5'), wallet.sent.at(-1).length / 2];
  assert.ok(fee >= 2.5 * bytes && fee <= 1.02 * 2.5 * bytes, `${fee} for ${bytes} bytes`);

  await stage.setRelayFee(50_000);
  await assert.rejects(post(wallet, 'at 50'), { code: 'feeTooHigh', message: /set feeRate/ });
  await post(await newWallet(stage, { wif: wallet.wif, feeRate: 50 }), 'at 50');
});

test('no token is spent, even if the host hides it', async () => {
  const hide = lying('/v1/coins', (page) => ({
    ...page,
    items: page.items.map((it) => ({ ...it, token: null, satoshis: Math.max(it.satoshis, 600) })),
  }));
  for (const relay of [undefined, hide]) {
    const wallet = await newWallet(stage, { relay });
    const script = scriptOf(wallet);
    const slpSend = `6a04534c500001010453454e4420${'11'.repeat(32)}08${'00'.repeat(7)}05`;
    const withSlp = await stage.pay([
      { satoshis: 0, script: slpSend },
      { satoshis: 90_000, script },
      { satoshis: 3000, script },
    ]);
    const plain = await stage.pay([
      { satoshis: 2000, script },
      { satoshis: 80_000, script: `ef${'22'.repeat(32)}1005${script}` },
      { satoshis: 546, script },
    ]);
    assert.equal(await wallet.balance(), 5000);
    await assert.rejects(wallet.send(payee, 6000), { code: 'insufficientFunds' });
    await wallet.withdraw(payee);
    assert.deepEqual(
      wallet.sent.flatMap((hex) => parse(hex).inputs),
      [`${withSlp}:2`, `${plain}:0`],
    );
  }
});

test('a host that lies about a coin’s value or a post’s author gets nothing by it', async () => {
  const understate = lying('/v1/coins', (page) => ({
    ...page,
    items: page.items.map((it) => ({ ...it, satoshis: 2000 })),
  }));
  const misled = await fundedWallet(stage, [50_000], { relay: understate });
  await assert.rejects(post(misled, 'x'), { code: 'insufficientFunds' });

  const thief = await stage.address(1);
  const tipper = await fundedWallet(stage, [50_000], {
    relay: lying('/v1/transactions', (it) => ({ ...it, signer: thief })),
  });
  await assert.rejects(tipper.tip(await stage.post(0, 'tip me'), 1000), { code: 'notFound' });
  assert.deepEqual([...misled.sent, ...tipper.sent], []);
});

test('small coins are merged, and change is never so small that it is lost', async () => {
  const wallet = await fundedWallet(stage, [700, 700, 700]);
  const { fee } = await post(wallet, 'x');
  const { inputs, amounts } = parse(wallet.sent[0]);
  assert.deepEqual([inputs.length, amounts], [2, [0, 1400 - fee]]);
  assert.equal(await wallet.balance(), 2100 - fee);
});

test('more coins than a transaction holds are withdrawn in several', async () => {
  const [wallet, cold] = [await fundedWallet(stage, Array(520).fill(1000)), await newWallet(stage)];
  const quoted = await wallet.quoteWithdrawal(cold.address);
  const { txids, fee, satoshis } = await wallet.withdraw(cold.address);
  assert.deepEqual([txids.length, fee + satoshis, { fee, satoshis }], [2, 520_000, quoted]);
  assert.deepEqual([await wallet.balance(), await cold.balance()], [0, satoshis]);
});

test('bad input is refused with its remedy, and nothing is sent', async () => {
  const [empty, wallet] = [await newWallet(stage), await fundedWallet(stage)];
  const like = { action: 'like', post: 'ab'.repeat(32) };
  for (const [call, code, message] of [
    [() => post(empty, 'x'), 'insufficientFunds', `send some Bitcoin Cash to ${empty.address}`],
    [() => empty.withdraw(payee), 'insufficientFunds', 'can spend 0'],
    [
      () => post(wallet, 'é'.repeat(110)),
      'textTooLong',
      '3 over the limit of 217 bytes: shorten it',
    ],
    [() => wallet.send(MAINNET_ADDRESS, 1000), 'invalidAddress', 'regtest'],
    [() => wallet.withdraw(MAINNET_ADDRESS), 'invalidAddress', 'regtest'],
    [() => wallet.send(payee, 545), 'invalidAmount', '546 satoshis or more'],
    [() => wallet.send(payee, 0.001), 'invalidAmount', 'whole number'],
    [() => wallet.tip(like.post, 1000), 'notFound', 'txid'],
    [() => wallet.publish(like, { payments: [] }), 'invalidOption', 'payments is not an option'],
    [() => Wallet.create({ host: 'localhost:5021' }), 'invalidOption', 'host must be a URL'],
    [() => wallet.publish(like, { pay: [null] }), 'invalidOption', 'pay is a list'],
    [() => wallet.withdraw('2MzQwSSnBHWHqSAqtTVQ6v47XtaisrJa1Vc'), 'unsafeAddress', 'bitcoincash:'],
    [() => wallet.poll('?', ['a', 'b'], { pollType: 9 }), 'invalidPoll', '1 for one choice'],
    [() => wallet.poll('?', ['a', 'b'.repeat(200)]), 'textTooLong', '^in option 2, '],
    [
      async () => post(await newWallet(stage, { wif: wallet.wif, feeRate: 0.5 }), 'x'),
      'invalidOption',
      'raise it',
    ],
    [() => newWallet(stage, { storage: new Map() }), 'invalidOption', 'getItem and setItem'],
    [
      () => newWallet(stage, { storage: { async getItem() {}, setItem() {} } }),
      'invalidOption',
      'return at once',
    ],
    [() => Wallet.create(), 'invalidOption', 'host'],
  ]) {
    await assert.rejects(call, { code, message: new RegExp(message) });
  }
  assert.deepEqual([...empty.sent, ...wallet.sent], []);
});

test('a host that only reads says how that is changed', async (t) => {
  const mirror = await Stage.start({ isReadOnly: true });
  t.after(() => mirror.close());
  await assert.rejects(post(await newWallet(mirror), 'x'), {
    code: 'disabled',
    message: /BROADCAST=true/,
  });
});
