// A poll's options, each over its bar.

import { h } from '../ui/dom.js';
import { count } from '../ui/format.js';
import { badge } from '../ui/widgets.js';

/** @import { Poll } from '../../memo-decoder/client.js' */

/** @type {Record<number, string>} */
const TYPES = { 2: 'Several choices', 3: 'Ranked choices' };

/** @param {Poll} poll */
export function pollBars({ options, optionCount, pollType, unassignedVotes }) {
  const total = options.reduce((sum, { votes }) => sum + votes, 0);
  const bars = options.map(({ text, votes, status }) => {
    const share = total > 0 ? votes / total : 0;
    const tally =
      status === 'pending'
        ? badge('warning', 'Pending')
        : `${count(votes, 'vote')} · ${Math.round(100 * share)}%`;
    return h(
      'li',
      { '--share': share },
      h('bdi', { class: 'user-text' }, text),
      h('span', { class: 'tally' }, tally),
    );
  });
  const remarks = [
    TYPES[pollType] ?? 'One choice',
    count(total, 'vote'),
    unassignedVotes > 0 && `${unassignedVotes} more for no option`,
    options.length < optionCount && `${options.length} of ${optionCount} options so far`,
  ];
  return h(
    'div',
    {},
    h('ul', { class: 'poll', 'aria-label': 'Options' }, ...bars),
    h('p', { class: 'muted small' }, remarks.filter(Boolean).join(' · ')),
  );
}
