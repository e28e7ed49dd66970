// Following and muting.

import { Identity } from '../feed/people.jsx';
import { canPost } from '../host/connection.js';
import { openDialog } from '../ui/dialog.jsx';
import { Badge, Button } from '../ui/widgets.jsx';
import { OrderForm } from './order-form.jsx';
import { publishing } from './orders.js';
import { pendingActions } from './own-actions.js';
import { offerSend } from './payments.jsx';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Account } from '#pkg/client.js' */

/** For each action: its verb, and what is said once it is sent. */
const WORDS = /** @type {const} */ ({
  follow: ['Follow', 'Followed'],
  unfollow: ['Unfollow', 'Unfollowed'],
  mute: ['Mute', 'Muted'],
  unmute: ['Unmute', 'Unmuted'],
  topicFollow: ['Follow', 'Followed'],
  topicUnfollow: ['Unfollow', 'Unfollowed'],
});

/** @typedef {Extract<import('#pkg/slim.js').ActionInput, { action: keyof typeof WORDS }>} Tie */

/** @param {{ account: Account }} props */
export function TieButtons({ account }) {
  const { address, viewer } = account;
  if (!canPost.value) return null;
  const subject = (
    <p class="byline">
      <Identity author={account} />
    </p>
  );
  return (
    <div class="row">
      <TieButton
        tie={{ action: viewer?.follows ? 'unfollow' : 'follow', address }}
        subject={subject}
      />
      <TieButton tie={{ action: viewer?.mutes ? 'unmute' : 'mute', address }} subject={subject} />
      <Button onClick={() => offerSend(address)}>Send</Button>
      <PendingTies isAbout={(tie) => 'address' in tie && tie.address === address} />
    </div>
  );
}

/** @param {{ topic: string, isFollowed: boolean }} props */
export function TopicFollowButton({ topic, isFollowed }) {
  if (!canPost.value) return null;
  return (
    <div class="row">
      <PendingTies isAbout={(tie) => 'topic' in tie && tie.topic === topic} />
      <TieButton
        tie={{ action: isFollowed ? 'topicUnfollow' : 'topicFollow', topic }}
        subject={
          <p class="user-text">
            #<bdi>{topic}</bdi>
          </p>
        }
      />
    </div>
  );
}

/** @param {{ tie: Tie, subject: Children }} props */
function TieButton({ tie, subject }) {
  const [verb, done] = WORDS[tie.action];
  const form = (
    <OrderForm order={() => publishing(tie)} verb={verb} done={done}>
      <div class="quote">{subject}</div>
      <p class="muted small">This is public, as everything on Memo is.</p>
    </OrderForm>
  );
  return (
    <Button class={verb === 'Follow' ? 'primary' : ''} onClick={() => openDialog(verb, form)}>
      {verb}
    </Button>
  );
}

/** @param {{ isAbout: (tie: Tie) => boolean }} props */
function PendingTies({ isAbout }) {
  const ties = /** @type {Tie[]} */ (pendingActions.value.filter(({ action }) => action in WORDS));
  const verbs = new Set(ties.filter(isAbout).map(({ action }) => WORDS[action][0]));
  return (
    <>
      {[...verbs].map((verb) => (
        <Badge key={verb} tone="warning">
          {verb} pending
        </Badge>
      ))}
    </>
  );
}
