// All that the inspector shows of a transaction, script or block.

import { mapBlockHeader } from '../bytes/block.js';
import { mapScript } from '../bytes/output.js';
import { mapTransaction } from '../bytes/transaction.js';
import { byteMap } from '../bytes/view.js';
import { h } from '../ui/dom.js';
import { abbreviate, capitalize, count, moment, number, words } from '../ui/format.js';
import { facts, inBatches } from '../ui/widgets.js';
import { findingCards } from './findings.js';
import { signerCard } from './signer.js';

/** @import { Section } from '../bytes/reader.js' */
/** @import { Child } from '../ui/dom.js' */
/** @import { Inspection } from './inspect.js' */

const TRANSACTIONS_AT_ONCE = 50;

/**
 * @param {Inspection} inspection
 * @returns {HTMLElement}
 */
export function report(inspection) {
  const { bytes } = inspection;
  switch (inspection.shape) {
    case 'transaction':
      return sideBySide(
        [...findingCards(inspection.decoded), signerCard(inspection)],
        bytesCard(
          inspection,
          mapTransaction(bytes, inspection),
          facts([['Txid', h('code', {}, inspection.decoded.txid)]]),
        ),
      );
    case 'script':
      return sideBySide(
        findingCards(inspection.decoded),
        bytesCard(inspection, mapScript(bytes, inspection)),
      );
    case 'block':
      return sideBySide(
        [blockCard(inspection)],
        bytesCard(inspection, mapBlockHeader(bytes).values()),
        transactionsCard(inspection),
      );
  }
}

/** @param {Inspection} inspection */
export function summary({ shape, decoded }) {
  const found =
    'transactions' in decoded
      ? count(decoded.transactions.length, 'Memo transaction')
      : `${count(decoded.actions.length, 'action')} and ${count(decoded.errors.length, 'error')}`;
  return `A ${shape} with ${found}`;
}

/**
 * @param {Child[]} cards
 * @param {HTMLElement} map
 * @param {HTMLElement} [below]
 */
function sideBySide(cards, map, below) {
  return h('div', { class: 'columns even' }, h('div', { class: 'stack' }, ...cards), map, below);
}

/**
 * @param {Inspection} inspection
 * @param {Iterator<Section>} sections
 * @param {Child} [identity]
 */
function bytesCard({ shape, bytes, decoded }, sections, identity) {
  return h(
    'section',
    { class: 'card stack tight' },
    h(
      'div',
      { class: 'row apart' },
      h('h2', {}, `${capitalize(shape)}, ${count(bytes.length, 'byte')}`),
      h('span', { class: 'muted small' }, 'Point at a field, or use the arrow keys'),
    ),
    identity,
    byteMap(bytes, sections),
    disclosure(['JSON'], () => h('pre', { class: 'source' }, JSON.stringify(decoded, null, 2))),
  );
}

/** @param {Inspection & { shape: 'block' }} inspection */
function blockCard({ decoded }) {
  return h(
    'section',
    { class: 'card stack' },
    h('h2', {}, 'Summary'),
    facts([
      ['Hash', h('code', {}, decoded.hash)],
      ['Time', moment(decoded.time)],
      ['Transactions', number(decoded.transactionCount)],
      ['With Memo', number(decoded.transactions.length)],
    ]),
  );
}

/** @param {Inspection & { shape: 'block' }} inspection */
function transactionsCard({ bytes, network, decoded: { transactions } }) {
  const list = h(
    'div',
    {},
    transactions.length === 0 && h('p', { class: 'muted' }, 'This block has none.'),
  );
  const more = inBatches(transactions.values(), TRANSACTIONS_AT_ONCE, (batch, isFirst) => {
    const rows = batch.map((decoded) => {
      const { txid, actions, errors, offset, size } = decoded;
      const names = new Set([...actions.map((it) => it.action), ...errors.map((it) => it.error)]);
      const title = [
        h('code', { class: 'muted' }, abbreviate(txid)),
        ` ${[...names].map(words).join(', ')}`,
      ];
      const own = bytes.subarray(offset, offset + size);
      return disclosure(
        title,
        () => report({ shape: 'transaction', bytes: own, network, spent: [], decoded }),
        'memo-transaction',
      );
    });
    list.append(...rows);
    if (!isFirst) rows[0]?.querySelector('summary')?.focus();
  });
  return h('section', { class: 'card stack tight' }, h('h2', {}, 'Memo transactions'), list, more);
}

/**
 * @param {Child[]} title
 * @param {() => HTMLElement} content Made when it is first opened.
 */
function disclosure(title, content, className = '') {
  const details = h('details', { class: className }, h('summary', {}, ...title));
  details.addEventListener(
    'toggle',
    () => {
      details.append(content());
    },
    { once: true },
  );
  return details;
}
