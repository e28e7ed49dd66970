// `actions()`, and resuming `live()`.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { until } from '../../web-demo/tests/support/real-stage.js';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { MemoClient } from '../dist/esm/client.js';

const stage = await Stage.start();
after(() => stage.close());
const memo = new MemoClient(stage.url);

/** It starts anew from its checkpoint for each step, unless it `stays`. */
async function reader(t, tag, { stays, ...options }) {
  const texts = new Map();
  let [steps, checkpoint] = [undefined, options.checkpoint];
  t.after(() => steps?.return());
  const next = async () => {
    steps ??= memo.actions({ tag }, { ...options, checkpoint });
    const { value } = await steps.next();
    checkpoint = value.checkpoint;
    if (!stays) steps = void (await steps.return());
    return value;
  };
  if (!checkpoint) assert.equal((await next()).name, 'progress');
  return async (count) => {
    const found = [];
    while (found.length < count) {
      const { name, action } = await next();
      if (name === 'action') texts.set(action.txid, action.text.split(' ')[0]);
      if (action)
        found.push(`${texts.get(action.txid)} ${name === 'action' ? action.status : name}`);
    }
    return found.join(', ');
  };
}

for (const stays of [true, false]) {
  test(`each depth has each action once, ${stays ? 'on one connection' : 'resumed at each step'}`, async (t) => {
    const tag = `depth_${stays}`;
    const [pending, confirmed, final] = await Promise.all(
      ['pending', 'confirmed', 'final'].map((depth) => reader(t, tag, { depth, stays })),
    );
    const say = (text, author) => stage.post(author, `${text} #${tag}`);
    await say('a', 0);
    const evicted = await say('b', 1);
    assert.equal(await pending(2), 'a pending, b pending');
    await stage.evict(evicted);
    assert.equal(await pending(1), 'b retracted');
    await stage.mine();
    await say('c', 2);
    assert.equal(await pending(1), 'c pending');
    await stage.mine();
    assert.equal(await confirmed(2), 'a confirmed, c confirmed');
    await stage.reorg(1);
    assert.equal(await confirmed(1), 'c retracted');
    assert.equal(await pending(1), 'c retracted');

    await stage.mine(10);
    assert.equal(await final(1), 'a final');
    await say('d', 3);
    // The node may have had it in its mempool again for a moment.
    const next = await pending(1);
    assert.match(next === 'c pending' ? await pending(2) : next, /^(c retracted, )?d pending$/);
    await stage.mine();
    assert.equal(await confirmed(1), 'd confirmed');
    await stage.mine(10);
    assert.equal(await final(1), 'd final');
    await stage.reorg(11);
    for (const read of [confirmed, final]) assert.equal(await read(1), 'd retracted');
  });
}

test('it catches up from a height, over more than 1,000 blocks, and outlasts a restart', async (t) => {
  const fromHeight = (await memo.status()).height + 1;
  await stage.post(0, 'old #far');
  await stage.mine(1100);
  const failures = [];
  const read = await reader(t, 'far', {
    fromHeight,
    onRetry: (it) => failures.push(it.code),
    stays: true,
  });
  assert.equal(await read(1), 'old final');
  const later = read(1);
  await stage.stopHost();
  await stage.startHost();
  await stage.post(0, 'new #far');
  await stage.mine();
  assert.equal(await later, 'new confirmed');
  assert.ok(failures.includes('network'));
});

test('a bad checkpoint is named, and an abort ends the loop', async () => {
  for (const checkpoint of ['nonsense', `1-${'ab'.repeat(32)}`]) {
    const refusal = {
      code: 'badRequest',
      status: 400,
      parameter: 'checkpoint',
      message: /^checkpoint/,
    };
    await assert.rejects(memo.actions({}, { checkpoint }).next(), refusal);
  }
  await assert.rejects(memo.actions({ tag: 'a b' }).next(), { parameter: 'tag' });
  const stop = new AbortController();
  const steps = memo.actions({}, { signal: stop.signal });
  await steps.next();
  const waiting = steps.next();
  stop.abort();
  await assert.rejects(waiting, { name: 'AbortError' });
});

test('a live feed resumes from another’s last id', async (t) => {
  const ids = [];
  const first = memo.live(
    { tag: 'resumed' },
    { onEvent: ({ name }) => name === 'confirmed' && ids.push(first.lastEventId) },
  );
  t.after(() => first.close());
  await until(async () => first.lastEventId);
  for (const text of ['a', 'b']) await stage.post(0, `${text} #resumed`);
  await stage.mine();
  await until(async () => ids.length === 2);

  const second = memo.live({ tag: 'resumed' }, { lastEventId: ids[0] });
  t.after(() => second.close());
  await until(async () => second.lastEventId === first.lastEventId && second.posts.length > 0);
  assert.deepEqual(
    second.posts.map((it) => it.text),
    ['b #resumed'],
  );
});
