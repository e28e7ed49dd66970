import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { after, test } from 'node:test';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { parseAddress } from '../dist/esm/index.js';

/** Ends a test that would hang. It is no measure of speed. */
const PATIENCE_MS = 120_000;

const stage = await Stage.start();
after(() => stage.close());
const memo = new MemoClient(stage.url);

/** A feed of one topic that fails the test if it ever holds a post twice. */
function watch(t, topic, { client = memo, filters, ...options } = {}) {
  const changes = new EventEmitter();
  const onChange = ({ posts }) => {
    assert.equal(new Set(posts.map((post) => post.txid)).size, posts.length);
    changes.emit('change');
  };
  const load = () => client.topicPosts(topic).page();
  const feed = client.live({ topic, ...filters }, { load, onChange, ...options });
  t.after(() => feed.close());

  const shown = () => feed.posts.map(({ text, status }) => `${text} ${status}`).join(', ');
  const until = async (holds) => {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (!holds()) {
      await once(changes, 'change', { signal }).catch(() => assert.fail(`${holds}: ${shown()}`));
    }
  };
  return {
    feed,
    until,
    shows: (expected) => until(() => shown() === expected),
    say: (text, author = 0) => stage.act(author, 0x0c, topic, text),
  };
}

test('a post settles in place, and vanishes when it is evicted or orphaned', async (t) => {
  await stage.act(0, 0x0c, 'life', 'old');
  await stage.mine();
  const { feed, shows, say } = watch(t, 'life');
  await shows('old confirmed');
  await say('a');
  await say('b', 1);
  const evicted = await say('c', 2);
  await shows('c pending, b pending, a pending, old confirmed');
  await stage.evict(evicted);
  await shows('b pending, a pending, old confirmed');
  await stage.mine();
  await shows('b confirmed, a confirmed, old confirmed');
  assert.equal(feed.actions.length, 2);
  await stage.reorg(1);
  await shows('old confirmed');
  assert.deepEqual(feed.actions, []);
  await stage.mine(10);
  await shows('old final');
});

test('what happens while the host is away is caught up on, without a page', async (t) => {
  const { feed, until, shows, say } = watch(t, 'outage', { load: undefined });
  await until(() => feed.state === 'open');
  await say('mined');
  const evicted = await say('evicted', 1);
  await shows('evicted pending, mined pending');

  await stage.stopHost();
  await until(() => feed.state === 'connecting' && feed.error.code === 'network');
  await stage.evict(evicted);
  await stage.mine();
  await say('new');
  await stage.startHost();
  await shows('new pending, mined confirmed');
  assert.deepEqual([feed.state, feed.error], ['open', undefined]);
});

test('a page that arrives late undoes neither a retraction nor a confirmation', async (t) => {
  await stage.act(0, 0x0c, 'late', 'kept');
  const evicted = await stage.act(1, 0x0c, 'late', 'gone');
  const stale = await memo.topicPosts('late').page();
  const { feed, shows } = watch(t, 'late', { load: undefined });
  await shows('gone pending, kept pending');
  await stage.evict(evicted);
  await stage.mine();
  await shows('kept confirmed');
  feed.add(stale.items);
  assert.deepEqual(
    feed.posts.map(({ text, status }) => [text, status]),
    [['kept', 'confirmed']],
  );
});

test('a block that the host never saw resets the feed, which loads again', async (t) => {
  await stage.act(0, 0x0c, 'reset', 'real');
  await stage.mine();
  const [real] = (await memo.topicPosts('reset').page()).items;
  const fromElsewhere = (url, init) => {
    if (url.pathname.endsWith('events'))
      url.searchParams.set('lastEventId', `1-${'ab'.repeat(32)}`);
    return fetch(url, init);
  };
  const client = new MemoClient(stage.url, { fetch: fromElsewhere });
  const { feed, shows } = watch(t, 'reset', { client });
  feed.add([{ ...real, txid: 'cd'.repeat(32), text: 'of another chain' }]);
  await shows('real confirmed');
});

test('a refused page stops no event, and the limit drops the oldest', async (t) => {
  const load = () => memo.topic('new').then(() => []);
  const { feed, until, shows, say } = watch(t, 'new', { load, limit: 2 });
  await until(() => feed.error?.code === 'notFound');
  for (const text of ['a', 'b', 'c']) await say(text);
  await shows('c pending, b pending');
});

test('a restart applies a new mute', async (t) => {
  const client = new MemoClient(stage.url, { viewer: await stage.address(2) });
  const { feed, shows, say } = watch(t, 'mutes', { client });
  await say('friend');
  await say('pest', 1);
  await shows('pest pending, friend pending');
  const { hash } = parseAddress(await stage.address(1), { network: 'regtest' });
  await stage.act(2, 0x16, Buffer.from(hash, 'hex'));
  feed.restart();
  await stage.mine();
  await shows('friend confirmed');
});

test('events survive being cut at every byte', async (t) => {
  const cut = (chunk, stream) => chunk.forEach((byte) => stream.enqueue(Uint8Array.of(byte)));
  const trickling = async (url, init) => {
    const { body, headers } = await fetch(url, init);
    return new Response(body.pipeThrough(new TransformStream({ transform: cut })), { headers });
  };
  const client = new MemoClient(stage.url, { fetch: trickling });
  const { shows, say } = watch(t, 'cut', { client, load: undefined });
  await say('Grüße\n🌍');
  await shows('Grüße\n🌍 pending');
});

test('a refused filter closes the feed, with the reason', async (t) => {
  const { feed, until } = watch(t, 'any', { filters: { acount: 'misspelt' } });
  await until(() => feed.state === 'closed');
  assert.match(feed.error.message, /acount is not a filter/);
});

test('a connection that goes silent is given up', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const silent = async (_, { signal }) => {
    const start = (stream) => signal.addEventListener('abort', () => stream.error(signal.reason));
    const headers = { 'content-type': 'text/event-stream' };
    return new Response(new ReadableStream({ start }), { headers });
  };
  const client = new MemoClient(stage.url, { fetch: silent });
  const { feed, until } = watch(t, 'quiet', { client, load: undefined });
  await until(() => feed.state === 'open');
  t.mock.timers.tick(45_000);
  await until(() => feed.state === 'connecting');
  assert.match(feed.error.message, /silent/);
  t.mock.timers.tick(500);
  await until(() => feed.state === 'open');
});
