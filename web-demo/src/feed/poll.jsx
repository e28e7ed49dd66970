// A poll's options, each over its bar.

import { canPost } from '../host/connection.js';
import { pendingActions, votes as ownVotes } from '../posting/own-actions.js';
import { offerVote } from '../posting/reactions.jsx';
import { count } from '../ui/format.js';
import { Badge, Button } from '../ui/widgets.jsx';

/** @import { Poll, Post } from '#pkg/client.js' */

/** @type {Record<number, string>} */
const TYPES = { 2: 'Several choices', 3: 'Ranked choices' };

/** @param {{ post: Post, poll: Poll }} props */
export function PollBars({ post, poll: { options, optionCount, pollType, unassignedVotes } }) {
  const total = options.reduce((sum, { votes }) => sum + votes, 0);
  const isChosen = (/** @type {{ txid: string }} */ option) => ownVotes.value.includes(option.txid);
  const isOpen = canPost.value && (pollType in TYPES || !options.some(isChosen));
  const remarks = [
    TYPES[pollType] ?? 'One choice',
    count(total, 'vote'),
    unassignedVotes > 0 && `${unassignedVotes} more for no option`,
    options.length < optionCount && `${options.length} of ${optionCount} options so far`,
  ];
  const bars = options.map((option) => {
    const share = total > 0 ? option.votes / total : 0;
    const isPending = pendingActions.value.some(
      (it) => it.action === 'pollVote' && it.target === option.txid,
    );
    return (
      <li key={option.txid} style={{ '--share': share }}>
        <bdi class="user-text">{option.text}</bdi>
        <span class="tally">
          {option.status === 'pending' ? (
            <Badge tone="warning">Pending</Badge>
          ) : (
            `${count(option.votes, 'vote')} · ${Math.round(100 * share)}%`
          )}
        </span>
        {isChosen(option) ? (
          <Badge tone={isPending ? 'warning' : 'good'}>
            {isPending ? 'Vote pending' : 'Your vote'}
          </Badge>
        ) : (
          isOpen && (
            <Button
              class="chip"
              label={`Vote for ${option.text}`}
              onClick={() => offerVote(post, option)}
            >
              Vote
            </Button>
          )
        )}
      </li>
    );
  });
  return (
    <div>
      <ul class="poll" aria-label="Options">
        {bars}
      </ul>
      <p class="muted small">{remarks.filter(Boolean).join(' · ')}</p>
    </div>
  );
}
