// The dialogs that a post's buttons open.

import { Identity } from '../feed/people.jsx';
import { openDialog } from '../ui/dialog.jsx';
import { Field } from '../ui/fields.jsx';
import { UserText } from '../ui/user-text.jsx';
import { draftOf } from './draft.js';
import { OrderForm } from './order-form.jsx';
import { publishing } from './orders.js';
import { AmountField, amountOf } from './payments.jsx';

/** @import { PollOption, Post } from '#pkg/client.js' */
/** @import { ActionInput } from '#pkg/slim.js' */

const USUAL_TIP = '1000';

/** @param {Post} post */
export function offerLike(post) {
  openDialog(
    'Like this post',
    <OrderForm
      order={() => publishing({ action: 'like', post: post.txid })}
      verb="Like"
      done="Liked"
    >
      <Subject post={post} />
      {post.liked && (
        <p class="muted small">
          You like it already. A like cannot be taken back, and a second one is not counted.
        </p>
      )}
    </OrderForm>,
  );
}

/** @param {Post} post */
export function offerTip(post) {
  openDialog('Tip the author', <TipForm post={post} />);
}

/** @param {Post} post */
export function offerRepost(post) {
  openDialog(
    'Repost',
    <CommentForm
      post={post}
      name={`repost-${post.txid}`}
      verb="Repost"
      done="Reposted"
      action={(text) => ({ action: 'repost', post: post.txid, text })}
    />,
  );
}

/**
 * @param {Post} post
 * @param {PollOption} option
 */
export function offerVote(post, option) {
  openDialog(
    'Vote',
    <CommentForm
      post={post}
      name={`vote-${option.txid}`}
      verb="Vote"
      done="Voted"
      action={(text) => ({ action: 'pollVote', target: option.txid, text })}
    >
      <p class="user-text">
        Your choice, which is public and final:{' '}
        <strong>
          <bdi>{option.text}</bdi>
        </strong>
      </p>
    </CommentForm>,
  );
}

/** @param {{ post: Post }} props */
function Subject({ post }) {
  return (
    <div class="quote">
      <p class="byline">
        <Identity author={post.author} />
      </p>
      <UserText text={post.text} class="brief" />
    </div>
  );
}

/** @param {{ post: Post }} props */
function TipForm({ post }) {
  const draft = draftOf(`tip-${post.txid}`, { amount: USUAL_TIP });
  /** @returns {import('./orders.js').Order | null} */
  const order = () => {
    const satoshis = amountOf(draft.fields.amount);
    return satoshis === null
      ? null
      : { kind: 'tip', post: post.txid, author: post.author.address, satoshis };
  };
  return (
    <OrderForm order={order} verb="Tip" done="Tipped" draft={draft}>
      <Subject post={post} />
      <AmountField {...draft.bind('amount')} />
    </OrderForm>
  );
}

/** @param {{ post: Post, name: string, verb: string, done: string, action: (text: string) => ActionInput, children?: import('preact').ComponentChildren }} props */
function CommentForm({ post, name, action, children, ...form }) {
  const draft = draftOf(name, { text: '' });
  return (
    <OrderForm {...form} order={() => publishing(action(draft.fields.text.trim()))} draft={draft}>
      <Subject post={post} />
      {children}
      <Field label="Comment (optional)" rows={2} dir="auto" {...draft.bind('text')} />
    </OrderForm>
  );
}
