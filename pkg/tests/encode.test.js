import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as memo from '../dist/esm/index.js';
import { assertFails } from './support/failure.js';
import { address, p2sh, samples, txid } from './support/samples.js';

const hexOf = (action) => memo.toHex(memo.encodeAction(action));

test('every action decodes to what was encoded', () => {
  assert.ok(samples.length >= 27);
  for (const { layout, action } of samples) {
    const { actions } = memo.decodeScript(memo.encodeAction(action));
    assert.deepEqual(actions, [{ vout: 0, code: layout.code, ...action }]);
  }
});

test('a field’s kind tells its byte order', () => {
  const reversed = Buffer.from(txid, 'hex').reverse().toString('hex');
  for (const { layout, action } of samples) {
    const [{ kind }] = layout.fields;
    if (!kind.endsWith('Txid')) continue;
    assert.equal(hexOf(action).slice(10, 74), kind === 'wireTxid' ? reversed : txid);
  }
});

test('a text fits exactly when no bytes are left', () => {
  for (const { layout, action } of samples) {
    const left = memo.textBytesLeft(action);
    assert.equal(memo.textBytesLeft({ action: action.action }), layout.textLimit);
    if (left === null) continue;
    const { name } = layout.fields.findLast(({ kind }) => /text$/i.test(kind));
    const longer = (by) => ({ ...action, [name]: action[name] + 'x'.repeat(by) });
    assert.equal(memo.textBytesLeft(longer(left)), 0);
    assert.ok(memo.encodeAction(longer(left)).length <= 223);
    assert.equal(memo.textBytesLeft(longer(left + 2)), -2);
    assertFails(() => memo.encodeAction(longer(left + 2)), {
      code: 'textTooLong',
      message: /is 2 /,
    });
  }
});

test('a comment may be left out, and a name cleared', () => {
  const comment = { action: 'repost', post: txid };
  assert.equal(hexOf(comment), hexOf({ ...comment, text: '' }));
  assert.equal(hexOf({ action: 'setName', name: '' }), '6a026d0100');
});

test('bad UTF-8 survives, unless its text was edited since', () => {
  const [action] = memo.decodeScript('6a026d0202ff41').actions;
  assert.equal(hexOf(action), '6a026d0202ff41');
  assertFails(() => hexOf({ ...action, text: 'edited' }), { field: 'textHex' });
});

test('only a send may name a script', () => {
  assert.equal(hexOf({ action: 'send', address: p2sh }), `6a026d2414${'cd'.repeat(20)}00`);
  assertFails(() => hexOf({ action: 'follow', address: p2sh }), { code: 'invalidAddress' });
});

test('a bad action names its field', () => {
  const poll = { action: 'pollCreate', pollType: 1, question: '?' };
  const sale = (...items) => ({ action: 'tokenSell', items });
  const signed = (entry) => ({ action: 'tokenSignature', target: txid, signatures: [entry] });
  for (const [action, code, field] of [
    ['post', 'invalidInput', undefined],
    [null, 'invalidInput', undefined],
    [{}, 'invalidField', 'action'],
    [{ action: 'toString' }, 'unknownAction', 'action'],
    [{ action: 'post', text: '' }, 'emptyText', 'text'],
    [{ action: 'post' }, 'invalidField', 'text'],
    [{ action: 'setName' }, 'invalidField', 'name'],
    [{ action: 'post', text: 5 }, 'invalidField', 'text'],
    [{ action: 'repost', post: txid, txet: 'lost' }, 'invalidField', 'txet'],
    [{ action: 'like', post: txid.slice(1) }, 'invalidField', 'post'],
    [{ action: 'follow', address: `${address}q` }, 'invalidAddress', 'address'],
    ...[256, -1, 1.5, NaN, '2', 2n, null].map((optionCount) => [
      { ...poll, optionCount },
      'invalidField',
      'optionCount',
    ]),
    [sale(), 'invalidField', 'items'],
    [sale(null), 'invalidField', 'items[0].type'],
    [sale({ type: 2, amount: '1' }, { type: 8 }), 'invalidField', 'items[1].type'],
    [sale({ type: 2, amount: '18446744073709551616' }), 'invalidField', 'items[0].amount'],
    [sale({ type: 6, address, amount: '1' }), 'invalidAddress', 'items[0].address'],
    [sale(...Array(7).fill({ type: 1, txid, vout: 0 })), 'scriptTooLong', undefined],
    [signed({ signature: 'zz' }), 'invalidField', 'signatures[0].signature'],
    [signed({ signature: 'ab' }), 'invalidField', 'signatures'],
  ]) {
    assertFails(() => memo.encodeAction(action), { code, field });
  }
});

test('half of an emoji is refused, and a whole one is not', () => {
  const post = (text) => memo.encodeAction({ action: 'post', text });
  assertFails(() => post('🌿'.slice(0, 1)), { code: 'invalidField', field: 'text' });
  assert.equal(post('🌿').length, 9);
});
