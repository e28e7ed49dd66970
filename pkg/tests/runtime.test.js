// One instance of /slim, from before it is started. The tests run in order.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { mock, test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as memo from '../dist/esm/slim.js';
import { story } from './support/data.js';
import { assertFails } from './support/failure.js';

const wasm = readFileSync(new URL('../dist/memo-decoder.wasm', import.meta.url));
// The package hides its instance, whose memory the last test watches.
const instantiate = mock.method(WebAssembly, 'instantiate');
// Node's `Response` starts a WASM parser of its own, at a moment that varies.
const starts = () => instantiate.mock.calls.filter((call) => call.arguments[0] === wasm);

test('a call before init says so', () => {
  assertFails(() => memo.decodeScript('6a'), { code: 'notInitialized' });
});

test('a failed init may be tried again, and a repeated one does nothing', async () => {
  assertFails(() => memo.initSync(Uint8Array.of(1)), { code: 'loadFailed' });
  for (const source of [undefined, Uint8Array.of(1), new Response('', { status: 404 })]) {
    await assert.rejects(memo.init(source), { name: 'MemoError', code: 'loadFailed' });
  }
  await Promise.all([memo.init(wasm), memo.init(Promise.resolve(wasm))]);
  await memo.init(wasm);
  assert.equal(starts().length, 1);
  assert.equal(memo.decodeScript('6a026d020161').actions[0].text, 'a');
});

test('100,000 rounds of calls, failing ones too, do not grow memory', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const { exports } = (await starts()[0].result).instance;
  const { hex, spends: spent } = Object.values(story.txs).find((tx) => tx.label === 'post');
  const fails = (call) => assert.throws(call, memo.MemoError);
  const sizesAfter = (rounds) => {
    for (let round = 0; round < rounds; round++) {
      const { txid, signer } = memo.decodeTransaction(hex, { network: 'regtest', spent });
      memo.decodeScript(memo.encodeAction({ action: 'reply', parent: txid, text: `${round}` }));
      fails(() => memo.decodeBlock(hex));
      fails(() => memo.encodeAction({ action: 'follow', address: signer }));
    }
    collectGarbage();
    return {
      wasm: exports.memory.buffer.byteLength,
      handles: exports.__wbindgen_externrefs.length,
      heap: process.memoryUsage().heapUsed,
    };
  };
  const [before, after] = [sizesAfter(1000), sizesAfter(100_000)];
  assert.deepEqual([after.wasm, after.handles], [before.wasm, before.handles]);
  // Less than the smallest object for each round.
  assert.ok(after.heap - before.heap < 100_000 * 8, `${before.heap} to ${after.heap}`);
});
