import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Stage, wire } from '../../web-demo/tests/support/stage.js';
import { issue, sell } from '../../web-demo/tests/support/tokens.js';
import { ApiError, MemoClient } from '../dist/esm/client.js';
import { decodeTransaction } from '../dist/esm/index.js';

const TOPIC = 'a/b c+d?é#%';

const stage = await Stage.start({ hasTokens: true });
after(() => stage.close());
const memo = new MemoClient(stage.url);
const [alice, bob] = [await stage.address(0), await stage.address(1)];

const posts = [];
for (let count = 0; count < 7; count++) {
  posts.unshift(await stage.post(0, `post ${count}`));
  await stage.mine();
}
const [txid] = posts;
await stage.act(1, 0x0c, TOPIC, 'on topic');
const poll = await stage.act(1, 0x10, [1], [2], 'Which?');
await stage.reply(1, txid, 'a reply');
await stage.like(1, txid, 1000, 0);
await stage.act(1, 0x0b, wire(txid), 'a repost');
const token = await issue(stage, 1);
const sale = await sell(stage, 1, token, 1000);
await stage.mine();

async function collect(iterable) {
  const all = [];
  for await (const item of iterable) all.push(item);
  return all;
}

test('each method asks for its operation’s route', async () => {
  const { paths } = await (await fetch(`${stage.url}/v1/openapi.json`)).json();
  const { raw: hex } = await memo.transaction(txid);
  for (const [path, { get, post }] of Object.entries(paths)) {
    const { operationId, parameters = [] } = get ?? post;
    if (operationId === 'events') continue;
    const values = {
      txid: { polls: poll, sales: sale }[path.split('/')[2]] ?? txid,
      id: token,
      address: alice,
      topic: TOPIC,
      q: 'o',
      tag: 'tea',
      hex,
      txids: [txid],
    };
    const names = post
      ? [operationId === 'proofs' ? 'txids' : 'hex']
      : parameters.filter((it) => it.required).map((it) => it.name);
    const asked = [];
    const spy = (url, init) => (asked.push(url), fetch(url, init));
    const client = new MemoClient(stage.url, { viewer: bob, fetch: spy });
    const result = client[operationId](...names.map((name) => values[name]));
    await (result.page?.() ?? result);

    const filled = path.replace(/{(\w+)}/, (_, name) => encodeURIComponent(values[name]));
    assert.deepEqual(
      asked.map((url) => url.pathname),
      [filled],
    );
  }
});

test('a list is walked by items or by pages, from any cursor', async () => {
  const txids = (items) => items.map((item) => item.txid);
  const list = memo.accountPosts(alice, { limit: 3 });
  assert.deepEqual(txids(await collect(list)), posts);
  const pages = await collect(list.pages());
  assert.deepEqual(
    pages.map((page) => page.items.length),
    [3, 3, 1],
  );
  assert.deepEqual(await list.page(pages[0].next), pages[1]);
  const rest = memo.accountPosts(alice, { limit: 2, cursor: pages[0].next });
  assert.deepEqual(txids(await collect(rest)), posts.slice(3));
});

test('parameters and the viewer reach the host', async () => {
  const notices = await collect(memo.notifications(alice, { type: ['like', 'reply'] }));
  assert.deepEqual(notices.map((notice) => notice.type).sort(), ['like', 'reply']);
  assert.equal((await memo.topic(TOPIC)).name, TOPIC);
  const asBob = new MemoClient(`${stage.url}/v1/`, { viewer: bob });
  assert.equal((await asBob.post(txid)).liked, true);
  assert.equal((await asBob.post(txid, { viewer: alice })).liked, false);
});

test('topics whose names a path cannot hold are reached, and told apart', async () => {
  const names = ['.', '..', '...', '-', '%2e'];
  const messages = [];
  for (const name of names) messages.push(await stage.act(2, 0x0c, name, `in ${name}`));
  await stage.act(0, 0x0d, '..');
  for (const [index, name] of names.entries()) {
    assert.equal((await memo.topic(name)).name, name);
    const found = await collect(memo.topicPosts(name));
    assert.deepEqual(
      found.map((post) => post.txid),
      [messages[index]],
    );
    const followers = await collect(memo.topicFollowers(name));
    assert.equal(followers.length, name === '..' ? 1 : 0, name);
  }
});

test('the decoder agrees with the host about a transaction', async () => {
  const { network } = await memo.status();
  const { raw, spent, signer, verified, actions, errors } = await memo.transaction(txid);
  const decoded = decodeTransaction(raw, { network, spent });
  assert.deepEqual(decoded, { txid, signer, verified, actions, errors });
  assert.deepEqual([signer, verified], [alice, true]);
});

test('failures have a code, and the host’s words', async () => {
  await assert.rejects(memo.post('0'.repeat(64)), { code: 'notFound', status: 404 });
  await assert.rejects(memo.topics({ limit: 0 }).page(), {
    code: 'badRequest',
    parameter: 'limit',
    message: /from 1 to 100/,
  });
  for (const name of ['', undefined]) await assert.rejects(memo.topic(name), ApiError);
  await assert.rejects(memo.post('..'), { code: 'badRequest' });
  await assert.rejects(memo.status({ signal: AbortSignal.abort() }), { name: 'AbortError' });
  assert.throws(() => new MemoClient('localhost:5021'), /expected a host's URL/);

  const behindProxy = (status) =>
    new MemoClient(stage.url, { fetch: async () => new Response('<html>', { status }) });
  await assert.rejects(behindProxy(502).status(), { code: 'unavailable', status: 502 });
  await assert.rejects(behindProxy(200).status(), { code: 'badResponse' });

  await stage.stopHost();
  await assert.rejects(memo.status(), { code: 'network' });
});
