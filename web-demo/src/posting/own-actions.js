// The viewer's own likes, tips and votes, which no count shows until they are mined.

import { computed, signal } from '@preact/signals';
import { address } from '../account/session.js';
import { actions, changes } from '../host/connection.js';
import { readJson, writeJson } from '../ui/storage.js';

/** @import { ActionEvent } from '#pkg/client.js' */

const VOTES_REMEMBERED = 500;

const votesName = () => `memo-votes-${address.value}`;
/** By its txid, the option of each vote from this browser. The host lists a poll's votes, and not an account's. */
const storedVotes = () =>
  readJson(votesName(), /** @type {[txid: string, option: string][]} */ ([]));

export const pendingActions = computed(() =>
  actions.value.filter((it) => it.status === 'pending' && it.author.address === address.value),
);

/** The txids of the likes from this tab that paid. The host names no amount while one is pending. */
export const tips = signal(/** @type {string[]} */ ([]));

/** The options that the viewer has voted for. */
export const votes = computed(() => [
  ...storedVotes().map(([, option]) => option),
  ...pendingActions.value.flatMap((it) => (it.action === 'pollVote' ? it.target : [])),
]);

/**
 * @param {import('./orders.js').Order} order
 * @param {string} txid
 */
export function remember(order, txid) {
  if (order.kind === 'tip') tips.value = [...tips.value, txid];
  if (order.kind === 'publish' && order.action.action === 'pollVote') {
    writeJson(
      votesName(),
      [...storedVotes(), [txid, order.action.target]].slice(-VOTES_REMEMBERED),
    );
  }
}

changes.addEventListener('retracted', (event) => {
  const { txid } = /** @type {CustomEvent<ActionEvent>} */ (event).detail;
  const kept = storedVotes().filter(([vote]) => vote !== txid);
  if (kept.length < storedVotes().length) writeJson(votesName(), kept);
});
