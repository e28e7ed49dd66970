import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addressFromScript, parseAddress } from '../dist/esm/index.js';
import { jsonLines, shared, story } from './support/data.js';
import { assertFails } from './support/failure.js';

const { address, hash160: hash } = story.users.alice;
const network = 'regtest';

test('every spelling gives one address, and its script gives it back', () => {
  const script = `76a914${hash}88ac`;
  for (const text of [address, address.toUpperCase(), ` ${address.split(':')[1]}\n`]) {
    assert.deepEqual(parseAddress(text, { network }), { address, type: 'p2pkh', hash, script });
  }
  assert.equal(addressFromScript(script, { network }), address);
  assert.equal(addressFromScript('6a'), null);
  for (const script of [`a914${hash}87`, `aa20${'ab'.repeat(32)}87`]) {
    const parsed = parseAddress(addressFromScript(script));
    assert.deepEqual([parsed.type, parsed.script], ['p2sh', script]);
  }
});

test('a bad address says what is wrong', () => {
  const code = 'invalidAddress';
  assertFails(() => parseAddress(address), { code, message: /for regtest, not mainnet/ });
  assertFails(() => parseAddress(`${address}q`, { network }), { code, message: /checksum/ });
  assertFails(() => parseAddress(''), { code, message: /empty/ });
  assertFails(() => parseAddress(5), { code, message: /expected a string/ });
});

const vectors = shared('vectors/cashaddr.jsonl');
test('legacy addresses', { skip: vectors.skip }, () => {
  const rows = jsonLines(vectors.path).filter((row) => row.kind === 'legacy');
  assert.ok(rows.length >= 6);
  for (const row of rows) assert.equal(parseAddress(row.legacy).address, row.cashaddr);
});
