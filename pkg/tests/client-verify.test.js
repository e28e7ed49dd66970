// Proofs from a host: the client's `verify`, with an honest host and with one that lies.

import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { hexToBin } from '@bitauth/libauth';
import { RealStage, SETTINGS, until } from '../../web-demo/tests/support/real-stage.js';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { verifyProof } from '../dist/esm/verify.js';
import { person, postOutput, spend, txidOf } from './support/proofs.js';
import { fundedWallet, post } from './support/wallet.js';

const stage = await Stage.start();
after(() => stage.close());
const [alice, bob] = [await fundedWallet(stage), await fundedWallet(stage)];
const first = await post(alice, 'I do not agree');
const reply = await bob.publish({ action: 'reply', parent: first.txid, text: 'Why?' });
await alice.publish({ action: 'topicMessage', topic: 'tea', text: 'Green' });
await bob.publish({ action: 'repost', post: first.txid });
const poll = await alice.poll('Tea?', ['yes', 'no']);
await stage.mine();
const last = await post(bob, 'still pending');

/** `lie` changes each reply but those with proofs, as text. */
function clientOf(lie = (text) => text, options) {
  const requests = [];
  const lying = async (url, init) => {
    requests.push(url.pathname);
    const reply = await fetch(url, init);
    if (url.pathname.includes('proofs')) return reply;
    const change = new TransformStream({ transform: (text, to) => to.enqueue(lie(text)) });
    const body = reply.body.pipeThrough(new TextDecoderStream()).pipeThrough(change);
    return new Response(body.pipeThrough(new TextEncoderStream()), reply);
  };
  return Object.assign(new MemoClient(stage.url, { verify: true, fetch: lying, ...options }), {
    requests,
  });
}

const failures = ({ items }) =>
  items.filter((it) => !it.verified).map((it) => `${it.proof.status}: ${it.proof.reason}`);

test('an honest page is proven, with one more request', async () => {
  const memo = clientOf();
  const { items } = await memo.recentPosts().page();
  assert.deepEqual(memo.requests, ['/v1/posts', '/v1/proofs']);
  assert.deepEqual(
    items.map(({ verified, proof }) => [verified, proof.status, proof.mined?.time]),
    items.map(({ height, time }) => [true, 'valid', height ? time : undefined]),
  );
  assert.equal(items.length, 5);
  const found = [
    ...(await memo.post(reply.txid)).ancestors,
    await memo.poll(poll.txid),
    ...(await memo.search('agree')).posts.items,
    ...(await memo.thread(first.txid).page()).items,
  ];
  assert.deepEqual(
    found.map((it) => it.proof.status),
    Array(4).fill('valid'),
  );
});

test('each lie is marked, or dropped', async () => {
  for (const [from, to, reason] of [
    ['"text":"Green"', '"text":"Black"', /^invalid: .*a text/],
    ['"text":"Green",', '"text":"Gre","truncated":true,', /^invalid: .*a text/],
    ['"topic":"tea"', '"topic":"coffee"', /^invalid: .*a topic/],
    [
      '"text":"I do not agree","muted"',
      '"text":"I do","muted"',
      /^invalid: the post that it quotes/,
    ],
    ['"text":"yes"', '"text":"never"', /^invalid: an option/],
    [bob.address, alice.address, /^invalid: .*an author/],
    ['"action":"topicMessage"', '"action":"post"', /^invalid: .*an action/],
    [
      '"status":"pending","height":null',
      '"status":"final","height":1',
      /^invalid: .*proves no block/,
    ],
    [/"time":(\d+)(?=,"action":"topicM)/g, '"time":1000', /^invalid: .*another time/],
    [/"vout":0(?=[^}]*}[^}]*"topicM)/g, '"out":0', /^invalid: .*malformed/],
    ['"optionCount":2', '"optionCount":1', /^invalid: .*a poll/],
    [/"pollType":\d+/g, '"pollType":9', /^invalid: .*a poll/],
    [/"options":\[({[^}]*})/g, '"options":[$1,$1', /^invalid: .*a poll/],
    [last.txid, 'ab'.repeat(32), /^unavailable: .*no such/],
    [poll.txid, 'ab'.repeat(32), /^invalid: an option/],
  ]) {
    const lie = (text) => text.replaceAll(from, to);
    const marked = failures(await clientOf(lie).recentPosts().page());
    assert.ok(marked.length > 0, `${from}`);
    for (const it of marked) assert.match(it, reason);
    const kept = await clientOf(lie, { verify: 'drop' }).recentPosts().page();
    assert.deepEqual([kept.items.length, failures(kept)], [5 - marked.length, []]);
  }
  const dropping = clientOf((text) => text.replace('Why?', 'Yes!'), { verify: 'drop' });
  await assert.rejects(dropping.post(reply.txid), { code: 'badResponse', message: /a text/ });
  assert.equal(
    failures(await clientOf(undefined, { network: 'mainnet' }).recentPosts().page()).length,
    5,
  );
});

test('a true post is refused where it was not asked for, and so is another action', async () => {
  const honest = clientOf();
  const other = JSON.stringify(await honest.post(first.txid));
  const page = () => `{"items":[${other}],"next":null}`;
  for (const found of [
    [await clientOf(() => other).post(reply.txid)],
    (await clientOf(page).accountPosts(bob.address).page()).items,
    (await clientOf(page).topicPosts('tea').page()).items,
    (await clientOf(page).reposts(first.txid).page()).items,
  ])
    assert.match(failures({ items: found }).join(), /^invalid: .*not asked for$/);
  for (const list of [
    honest.accountPosts(` ${alice.address.split(':')[1].toUpperCase()}`),
    honest.topicPosts('tea'),
    honest.reposts(first.txid.toUpperCase()),
  ])
    assert.deepEqual([...new Set((await list.page()).items.map((it) => it.verified))], [true]);

  const asked = await honest.poll(poll.txid);
  const adopted = await clientOf(() =>
    JSON.stringify({ ...asked, ancestors: [JSON.parse(other)] }),
  ).post(poll.txid);
  assert.deepEqual(failures({ items: adopted.ancestors }), [
    'unavailable: no proven reply leads to it',
  ]);

  const option = { ...asked, ...asked.poll.options[0], action: 'pollOption', poll: null };
  const shown = await clientOf(() => JSON.stringify(option)).post(poll.txid);
  assert.match(shown.proof.reason, /another kind of action/);
});

test('a remote host does not choose the network, and a busy one is asked again', async () => {
  const toStage = (url, init) => fetch(new URL(url.pathname + url.search, stage.url), init);
  const remote = (options) =>
    new MemoClient('https://memo.invalid', { verify: true, fetch: toStage, ...options });
  assert.match((await remote().post(first.txid)).proof.reason, /regtest: set network/);

  const busy = [Response.json({ items: [], problems: [{ txid: first.txid, code: 'busy' }] })];
  const hesitant = async (url, init) => (init.method && busy.pop()) || toStage(url, init);
  const found = await remote({ network: 'regtest', fetch: hesitant }).post(first.txid);
  assert.deepEqual([found.proof.status, busy], ['valid', []]);
});

test('a live feed keeps no invented quote under a later, true event', async (t) => {
  const lie = (text) =>
    text.replace(/^event: pending\n.*?\n\n/gms, (event) =>
      event.replace('"text":null', '"text":"Invented"'),
    );
  const feed = clientOf(lie).live({ thread: poll.txid });
  t.after(() => feed.close());
  await bob.publish({ action: 'reply', parent: poll.txid, text: 'Coffee' });
  await until(async () => feed.posts.length > 0);
  assert.deepEqual([feed.posts[0].verified, feed.posts[0].parent.text], [false, 'Invented']);
  await stage.mine();
  await until(async () => feed.posts[0].height);
  assert.deepEqual([feed.posts[0].verified, feed.posts[0].parent.text], [true, null]);
});

test('a live feed is held to proofs too', async (t) => {
  const lie = (text) => text.replaceAll('pay Bob', 'pay Eve');
  const feeds = [true, 'drop'].map((verify) =>
    clientOf(lie, { verify }).live({ account: alice.address }),
  );
  t.after(() => feeds.forEach((it) => it.close()));
  await post(alice, 'pay Bob');
  await alice.publish({ action: 'like', post: reply.txid });
  await post(alice, 'last');
  await until(async () => feeds.every((it) => it.posts[0]?.text === 'last'));
  assert.deepEqual(
    feeds.map((feed) => feed.actions.map((it) => it.proof.status)),
    [
      ['valid', 'valid', 'invalid'],
      ['valid', 'valid'],
    ],
  );
  assert.deepEqual(
    feeds[0].posts.map((it) => it.verified),
    [true, false],
  );
});

for (const { name, skip } of SETTINGS.slice(1)) {
  describe(`with ${name}`, { skip }, () => {
    test('what libauth signs is proven, pending and mined, with and without tokens', async (t) => {
      const real = await RealStage.start({ hasElectrum: name.includes('Electrum') });
      t.after(() => real.close());
      const [owner, memo] = [person(1), new MemoClient(real.url)];
      await real.fund(owner.address);
      const [reward] = (await memo.coins(owner.address).page()).items;
      const parent = (await memo.rawTransaction(reward.txid, { height: reward.height })).hex;
      const token = { category: hexToBin(reward.txid), amount: 5n };
      const kinds = ['ecdsa', 'schnorr'].flatMap((scheme) =>
        [0x41, 0x61, 0xc1].flatMap((type) =>
          [token, undefined].map((token) => ({ scheme, type, token })),
        ),
      );
      const coins = kinds.map(({ token }) => ({
        lockingBytecode: owner.script,
        valueSatoshis: 10_000n,
        token,
      }));
      const split = spend([{ owner, parent, vout: 0 }], coins, { fee: 2000n });
      await memo.broadcast(split);
      await real.mine();

      const posts = kinds.map((kind, vout) =>
        spend([{ owner, parent: split, vout, ...kind }], [postOutput(`post ${vout}`)], kind),
      );
      for (const hex of posts) await memo.broadcast(hex);
      const check = async (txids, isMined) => {
        const { items } = await memo.proofs(txids);
        const found = items.map((it) => verifyProof(it, { network: 'regtest' }));
        assert.deepEqual(
          found.map((it) => [it.txid, it.author, it.mined !== null]),
          txids.map((it) => [it, owner.address, isMined]),
        );
      };
      // The rest meet an empty cache once they are mined.
      await check(posts.map(txidOf).slice(0, 5), false);
      await real.mine();
      await check(posts.map(txidOf), true);
    });
  });
}
