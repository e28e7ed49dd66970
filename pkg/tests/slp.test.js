import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { genesisScript } from '../../web-demo/tests/support/tokens.js';
import { decodeSlp, findSlp } from '../dist/esm/slp.js';
import { ROOT, jsonLines, shared } from './support/data.js';
import { assertFails } from './support/failure.js';

const script = genesisScript({ url: 'tea.example', supply: 2n ** 64n - 1n });

test('a genesis has its fields, with the amount as a string', (t) => {
  const expected = {
    tokenType: 1,
    kind: 'GENESIS',
    ticker: 'TEA',
    name: 'Tea',
    documentUrl: 'tea.example',
    documentHash: null,
    decimals: 2,
    batonVout: null,
    amount: '18446744073709551615',
  };
  assert.deepEqual(decodeSlp(script), expected);
  assert.deepEqual(decodeSlp(` 0x${script.toUpperCase()}\n`), expected);
  const required = createRequire(import.meta.url)('../dist/cjs/slp.js');
  assert.deepEqual(required.decodeSlp(Buffer.from(script, 'hex')), expected);
  t.diagnostic(`${gzipSync(readFileSync(`${ROOT}pkg/dist/esm/slp.js`)).length} bytes gzipped`);
});

test('a failure has a code, and the field at fault', () => {
  assertFails(() => decodeSlp('6a026d020141'), { code: 'notSlp' });
  assertFails(() => decodeSlp('6a04534c50000102'), { code: 'unknownTokenType', message: /type 2/ });
  assertFails(() => decodeSlp(script.slice(0, -20)), { code: 'missingField', field: 'amount' });
  assertFails(() => decodeSlp('6a0'), { code: 'invalidHex' });
  assertFails(() => findSlp('0100'), { code: 'invalidInput', message: /not a transaction/ });
});

const cases = shared('vectors/slp/script_tests.json');
test('each of simpleledger’s scripts is read or refused', cases, () => {
  for (const { msg, script, code } of JSON.parse(readFileSync(cases.path, 'utf8'))) {
    if (code === null) assert.ok(msg && decodeSlp(script).kind, msg);
    else
      assert.throws(
        () => decodeSlp(script),
        (it) => it.name === 'MemoError' && it.code !== 'internal',
        msg,
      );
  }
});

const rows = shared('vectors/memo.jsonl');
test('a transaction’s message is found, and null stands for none', rows, () => {
  for (const { id, kind, hex, expect } of jsonLines(rows.path)) {
    if (kind === 'tx') assert.equal(findSlp(hex)?.kind, expect.slp?.kind, id);
  }
});
