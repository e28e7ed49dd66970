// What becomes of an order. This outlives its form, which may be closed, opened again or reloaded meanwhile.

import { signal } from '@preact/signals';
import { address } from '../account/session.js';
import { changes } from '../host/connection.js';
import { toast } from '../ui/announce.js';
import { count, words } from '../ui/format.js';
import { readJson, write, writeJson } from '../ui/storage.js';
import { carryOut } from './orders.js';
import { remember } from './own-actions.js';

/** @import { ActionEvent } from '#pkg/client.js' */
/** @import { Cost } from '#pkg/wallet/types.js' */
/** @import { Wallet } from '../account/wallet.js' */
/** @import { Draft } from './draft.js' */
/** @import { Order } from './orders.js' */

/**
 * An order, as JSON, that was sent and got no answer.
 *
 * @typedef {{ order: string, cost: Cost, time: number }} Unanswered
 */

/** By form, the sending that is under way. */
export const underWay = signal(/** @type {Record<string, Promise<void> | undefined>} */ ({}));
/** @type {Map<string, Draft>} By txid, what was typed for this tab's transactions. */
const sentDrafts = new Map();

const storageName = (/** @type {string} */ form) => `memo-unanswered-${address.value}-${form}`;

/** @param {string} form */
export const unansweredIn = (form) =>
  readJson(storageName(form), /** @type {Unanswered | null} */ (null));

/** @param {string} form */
export const forgetUnanswered = (form) => void write(storageName(form), null);

/**
 * @param {string} form What tells it from other forms.
 * @param {{ wallet: Wallet, order: Order, cost: Cost, draft: Draft | undefined, done: string }} what
 */
export function send(form, what) {
  const sending = settle(storageName(form), what).finally(() => {
    underWay.value = { ...underWay.value, [form]: undefined };
    // After a failure too, since a poll may have been sent in part.
    changes.dispatchEvent(new Event('sent'));
  });
  underWay.value = { ...underWay.value, [form]: sending };
  return sending;
}

/**
 * @param {string} name
 * @param {Parameters<typeof send>[1]} what
 */
async function settle(name, { wallet, order, cost, draft, done }) {
  const earlier = readJson(name, /** @type {Unanswered | null} */ (null));
  // First, since the page may be closed before the answer.
  if (earlier?.order !== JSON.stringify(order))
    writeJson(name, { order: JSON.stringify(order), cost, time: Date.now() });
  const { txid, fee, isRepeat } = await carryOut(wallet, order, cost.fee).catch((error) => {
    if (error.code !== 'unavailable') write(name, earlier && JSON.stringify(earlier));
    throw error;
  });
  write(name, null);
  remember(order, txid);
  if (draft) sentDrafts.set(txid, draft);
  draft?.clear();
  toast(`${done}${isRepeat ? ' once' : ''}, for a fee of ${count(fee, 'sat')}`);
}

changes.addEventListener('retracted', (event) => {
  const { txid, author, action } = /** @type {CustomEvent<ActionEvent>} */ (event).detail;
  if (author.address !== address.value) return;
  const draft = sentDrafts.get(txid);
  draft?.restore();
  toast(
    `The network has dropped an action of yours: ${words(action).toLowerCase()}. ${draft ? 'Your draft is back' : 'You can do it again'}.`,
  );
});
