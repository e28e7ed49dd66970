/** @import * as Memo from "./types.js" */
import * as wasm from '../generated/glue.js';
import { MemoError, wrongType } from './error.js';
import { isObject, networkOf } from './options.js';
import { call } from './runtime.js';

/**
 * The locking script of an action, for a wallet to put in an output of zero satoshis.
 * @param {Memo.ActionInput} action
 * @param {Memo.NetworkOptions} [options]
 * @returns {Uint8Array}
 */
export function encodeAction(action, options) {
  const network = networkOf(options);
  checkAction(action);
  // It would become U+FFFD, and stay so on chain for ever.
  const [broken] =
    Object.entries(action).find(([, it]) =>
      /\p{Surrogate}/u.test(typeof it === 'string' ? it : ''),
    ) ?? [];
  if (broken !== undefined) {
    throw new MemoError(
      'invalidField',
      `${broken} has half of a character; was it cut with slice?`,
      { field: broken },
    );
  }
  return /** @type {Uint8Array} */ (call(() => wasm.encodeAction(action, network)));
}

/**
 * How many more bytes of UTF-8 an action's texts may have: negative when they are over the
 * limit, and null for an action without text. Other fields may be missing.
 * @param {Partial<Memo.ActionInput> & { action: Memo.ActionName }} draft
 * @returns {number | null}
 */
export function textBytesLeft(draft) {
  checkAction(draft);
  return /** @type {number | undefined} */ (call(() => wasm.textBytesLeft(draft))) ?? null;
}

/**
 * Every action with its fields, in the order of their codes.
 * @returns {Memo.ActionLayout[]}
 */
export function actionLayouts() {
  return /** @type {Memo.ActionLayout[]} */ (call(wasm.actionLayouts));
}

/** @param {unknown} action */
function checkAction(action) {
  if (!isObject(action)) {
    throw wrongType('invalidInput', 'an object such as { action: "post", text }', action);
  }
}
