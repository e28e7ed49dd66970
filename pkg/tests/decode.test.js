import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import * as memo from '../dist/esm/index.js';
import { ROOT, jsonLines, shared, story } from './support/data.js';
import { assertFails } from './support/failure.js';

const network = 'regtest';
const labelled = (pattern) => Object.values(story.txs).find((tx) => pattern.test(tx.label));
const post = labelled(/^post$/);
const TOKEN_PREFIX = `ef${'11'.repeat(32)}1001`;

test('spent outputs verify every signer of the story, and credit no forgery', () => {
  const transactions = Object.values(story.txs).filter((tx) => tx.actions?.length);
  assert.ok(transactions.length > 80);
  for (const { hex, spends, signer, label } of transactions) {
    const decoded = memo.decodeTransaction(hex, { network, spent: spends });
    const expected = signer ? [story.users[signer].address, true] : [null, false];
    assert.deepEqual([decoded.signer, decoded.verified], expected, label);
  }
});

test('without them a forgery is believed, and marked as unverified', () => {
  const { hex, impersonates } = labelled(/bare output spent/);
  const { signer, verified } = memo.decodeTransaction(hex, { network, spent: [null] });
  assert.deepEqual([signer, verified], [story.users[impersonates].address, false]);
});

test('a spent output may be hex, bytes or an object, and may carry tokens', () => {
  const { script } = post.spends[0];
  for (const output of [script, memo.toBytes(script), { script }, TOKEN_PREFIX + script]) {
    assert.equal(memo.decodeTransaction(post.hex, { spent: [output] }).verified, true);
  }
});

test('bad options are named', () => {
  for (const [options, code, field] of [
    ['regtest', 'invalidOption', 'options'],
    [{ network: 'moon' }, 'invalidOption', 'network'],
    [{ network: 1 }, 'invalidOption', 'network'],
    [{ spent: '76a9' }, 'invalidOption', 'spent'],
    [{ netwrok: 'testnet' }, 'invalidOption', 'netwrok'],
    [{ spent: [`76a914${'00'.repeat(20)}88ac`] }, 'invalidOption', 'spent'],
    [{ spent: [] }, 'invalidOption', 'spent'],
    [{ spent: [null, null] }, 'invalidOption', 'spent'],
    [{ spent: ['xy'] }, 'invalidHex', 'spent[0]'],
    [{ spent: [{ satoshis: 1 }] }, 'invalidInput', 'spent[0]'],
  ]) {
    assertFails(() => memo.decodeTransaction(post.hex, options), { code, field });
  }
});

test('a function may be passed to map', () => {
  assert.deepEqual([post.hex].map(memo.decodeTransaction), [memo.decodeTransaction(post.hex)]);
});

test('a script gives an action, a rejection or nothing', () => {
  assert.deepEqual(memo.decodeScript('76a9'), { actions: [], errors: [] });
  assert.deepEqual(memo.decodeScript('6a026d0204efbbbfff').actions, [
    { vout: 0, code: '6d02', action: 'post', text: '\ufeff\ufffd', textHex: 'efbbbfff' },
  ]);
  const message = 'unknown action code 6d99';
  assert.deepEqual(memo.decodeScript('6a026d9901ab').errors, [
    { vout: 0, code: '6d99', error: 'unknownAction', message, pushes: ['ab'] },
  ]);
  assert.equal(memo.decodeScript('6a026d').errors[0].code, null);
});

test('a block lists its Memo transactions, and where they lie', () => {
  const spent = Object.fromEntries(Object.entries(story.txs).map(([id, tx]) => [id, tx.spends]));
  let count = 0;
  for (const { hex, hash, prev } of jsonLines(`${ROOT}tests/data/story/blocks.jsonl`)) {
    const block = memo.decodeBlock(hex, { network, spent });
    const time = Buffer.from(hex, 'hex').readUInt32LE(68) * 1000;
    assert.deepEqual([block.hash, block.previous, block.time], [hash, prev, time]);
    for (const { index, offset, size, ...decoded } of block.transactions) {
      const raw = hex.slice(2 * offset, 2 * (offset + size));
      assert.ok(index < block.transactionCount);
      // The story lists no coinbase.
      if (index === 0) assert.equal(decoded.actions[0].text, 'from the coinbase');
      else assert.equal(raw, story.txs[decoded.txid].hex);
      assert.deepEqual(
        decoded,
        memo.decodeTransaction(raw, { network, spent: spent[decoded.txid] }),
      );
      count++;
    }
  }
  assert.ok(count > 80);
  assertFails(() => memo.decodeBlock('', { spent: new Map() }), { field: 'spent' });
});

const blocks = shared('vectors/blocks');
test('mainnet’s blocks', { skip: blocks.skip }, () => {
  const decoded = readdirSync(blocks.path).map((name) => {
    const block = memo.decodeBlock(gunzipSync(readFileSync(join(blocks.path, name))));
    assert.ok(name.includes(block.hash), name);
    return block;
  });
  const summary = (end) => {
    const { transactionCount, transactions } = decoded.find(({ hash }) => hash.endsWith(end));
    return [transactionCount, transactions.flatMap(({ actions }) => actions).length];
  };
  assert.deepEqual(summary('2d871ab84'), [167, 3]);
  assert.deepEqual(summary('03bdb1426'), [357, 9]);
});

test('a 32 MB block of nothing but posts, as bytes and as hex', () => {
  const raw = Buffer.from(post.hex, 'hex');
  const count = Math.ceil(32e6 / raw.length);
  const head = Buffer.alloc(85, 0xfe);
  head.writeUInt32LE(count, 81);
  const block = Buffer.concat([head, Buffer.alloc(count * raw.length, raw)]);
  const place = { index: count - 1, offset: block.length - raw.length, size: raw.length };
  for (const input of [block, block.toString('hex')]) {
    const { transactionCount, transactions } = memo.decodeBlock(input);
    assert.deepEqual([transactionCount, transactions.length], [count, count]);
    assert.deepEqual(transactions.at(-1), { ...place, ...memo.decodeTransaction(raw) });
  }
});
