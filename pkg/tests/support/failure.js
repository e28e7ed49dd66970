import assert from 'node:assert/strict';
import { MemoError } from '../../dist/esm/slim.js';

/** `expected` has the error's properties, as values or patterns. */
export function assertFails(call, expected) {
  assert.throws(call, MemoError);
  assert.throws(call, expected);
}
