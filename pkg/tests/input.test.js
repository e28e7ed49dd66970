import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import * as memo from '../dist/esm/index.js';
import { story } from './support/data.js';
import { assertFails } from './support/failure.js';

const { hex } = Object.values(story.txs).find((tx) => tx.label === 'post');
const bytes = Uint8Array.from(Buffer.from(hex, 'hex'));
const expected = memo.decodeTransaction(hex);
const DECODERS = [memo.decodeTransaction, memo.decodeScript, memo.decodeBlock];

test('hex as people paste it', () => {
  for (const pasted of [
    hex.toUpperCase(),
    `0x${hex}`,
    `\ufeff  "0X${hex}"\r\n`,
    `“${hex}”`,
    hex.replace(/.{61}/g, '$&\n\t'),
    hex.replace(/../g, '0x$& '),
    hex.replace(/..../g, '$&\u00a0\u200b'),
  ]) {
    assert.deepEqual(memo.decodeTransaction(pasted), expected);
  }
});

test('bytes in any container, and from another realm', () => {
  const padded = Uint8Array.of(1, ...bytes, 2);
  const foreign = runInNewContext('Uint8Array.from(bytes)', { bytes });
  const view = new DataView(padded.buffer, 1, bytes.length);
  for (const input of [bytes.buffer, padded.subarray(1, -1), view, foreign, foreign.buffer]) {
    assert.deepEqual(memo.decodeTransaction(input), expected);
  }
});

test('bytes that were returned outlive the next call', () => {
  const results = [memo.toBytes('0102'), memo.encodeAction({ action: 'post', text: 'a' })];
  memo.decodeTransaction(hex);
  assert.deepEqual(results.map(memo.toHex), ['0102', '6a026d020161']);
});

test('what is not hex is located', () => {
  for (const [text, offset, message] of [
    ['00 1g', 4, /character 5 is "g"/],
    ['00🌍', 2, /"🌍"/],
    ['000x11', 3, /"x"/],
    ['00"11', 2, /character 3/],
    ['abc', 3, /odd number of digits \(3\)/],
  ]) {
    assertFails(() => memo.toBytes(text), { code: 'invalidHex', offset, message });
  }
});

test('what is neither hex nor bytes is refused', () => {
  for (const decode of DECODERS) {
    for (const input of [undefined, null, 5, 5n, Symbol('x'), [1], {}, Object.create(null)]) {
      assertFails(() => decode(input), { code: 'invalidInput' });
    }
    assertFails(() => decode(new Uint8Array(2 ** 28 + 1)), { code: 'tooLarge' });
  }
});

test('what is no transaction is located', () => {
  const transferred = bytes.slice();
  structuredClone(transferred, { transfer: [transferred.buffer] });
  for (const [input, code, offset] of [
    ['', 'truncated', 0],
    [transferred, 'truncated', 0],
    [hex.slice(0, -2), 'truncated', bytes.length - 4],
    [`${hex}00`, 'trailingBytes', bytes.length],
    ['02000000fd0100', 'nonMinimalSize', 4],
    ['02000000ffffffffffffffffff', 'truncated', 13],
  ]) {
    const message = new RegExp(`not a transaction: .*byte ${offset}`);
    assertFails(() => memo.decodeTransaction(input), { code, offset, message });
  }
  assertFails(() => memo.decodeTransaction(expected.txid), { message: /looks like a txid/ });
  assertFails(() => memo.decodeBlock(hex), { message: /not a block/ });
});

test('no damaged transaction traps, and the next call works', () => {
  const outcomes = new Set();
  for (let at = 0; at < bytes.length; at++) {
    const changed = [0x00, 0x4e, 0x6a, 0xef, 0xfd, 0xff].map((byte) => bytes.with(at, byte));
    for (const input of [bytes.subarray(0, at), bytes.subarray(at), ...changed]) {
      for (const decode of DECODERS) {
        try {
          decode(input);
          outcomes.add('decoded');
        } catch (error) {
          outcomes.add(error.code);
        }
      }
    }
  }
  assert.deepEqual(outcomes, new Set(['decoded', 'truncated', 'nonMinimalSize', 'trailingBytes']));
  assert.deepEqual(memo.decodeTransaction(hex), expected);
});
