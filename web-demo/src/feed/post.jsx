// One post, and lists of them.

import { address } from '../account/session.js';
import { canPost } from '../host/connection.js';
import { offerLike, offerRepost, offerTip } from '../posting/reactions.jsx';
import { pendingActions, tips as ownTips } from '../posting/own-actions.js';
import { offerProof } from '../proofs/dialog.jsx';
import { link } from '../routes.js';
import { count, number } from '../ui/format.js';
import { Icon } from '../ui/icon.jsx';
import { UserText } from '../ui/user-text.jsx';
import { Badge } from '../ui/widgets.jsx';
import { Entry, Quote, ReferenceLink, actionKey } from './entry.jsx';
import { LiveList } from './live-list.jsx';
import { PollBars } from './poll.jsx';
import { TopicLink } from './topics.jsx';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Post } from '#pkg/client.js' */
/** @import { IconName } from '../ui/icon.jsx' */
/** @import { Source } from './live-list.jsx' */

/** @param {{ from: Source<Post> | Source<Post>[], order?: 'newest' | 'ranked', empty: Children }} props */
export function PostList({ from, order = 'newest', empty }) {
  const height = (/** @type {Post} */ post) => post.height ?? Number.MAX_SAFE_INTEGER;
  /** @type {((a: Post, b: Post) => number) | undefined} */
  const compare = Array.isArray(from)
    ? (a, b) => height(b) - height(a) || b.time - a.time
    : undefined;
  return (
    <LiveList from={from} compare={compare} keyOf={actionKey} order={order} empty={empty}>
      {(post) => <PostEntry post={post} />}
    </LiveList>
  );
}

/** @param {{ post: Post, showsParent?: boolean, class?: string, depth?: number }} props */
export function PostEntry({ post, showsParent = true, ...place }) {
  const { parent, repostOf } = post;
  return (
    <Entry action={post} kind="Post by" {...place}>
      {post.topic !== null && (
        <p class="context">
          <TopicLink name={post.topic} />
        </p>
      )}
      {showsParent && parent && (
        <p class="context">
          Replying to <ReferenceLink to={parent} />
        </p>
      )}
      <UserText text={post.text} class="post-text" isPost />
      {post.textHex && <p class="muted small">Some of this text is not valid UTF-8.</p>}
      {repostOf && <Quote lead="Reposted from" post={repostOf} />}
      {post.poll && <PollBars post={post} poll={post.poll} />}
      <Footer post={post} />
    </Entry>
  );
}

/** @param {{ post: Post }} props */
function Footer({ post }) {
  const { txid, counts, tips } = post;
  const isOwn = post.author.address === address.value;
  const pending = pendingActions.value.filter((it) => 'post' in it && it.post === txid);
  const labels = pending.map((it) =>
    ownTips.value.includes(it.txid) ? 'Tip' : it.action === 'like' ? 'Like' : 'Repost',
  );
  return (
    <p class="post-footer">
      <a href={link('post', { txid })} title="Open the thread, and reply">
        <Figure
          icon="reply"
          shown={number(counts.replies)}
          spoken={count(counts.replies, 'reply', 'replies')}
        />
      </a>
      <Reaction
        verb={post.liked ? 'Liked' : 'Like'}
        class={post.liked ? 'liked' : ''}
        onClick={() => offerLike(post)}
      >
        <Figure icon="heart" shown={number(counts.likes)} spoken={count(counts.likes, 'like')} />
      </Reaction>
      <Reaction verb="Repost" onClick={() => offerRepost(post)}>
        <Figure
          icon="repost"
          shown={number(counts.reposts)}
          spoken={count(counts.reposts, 'repost')}
        />
      </Reaction>
      {(tips > 0 || (canPost.value && !isOwn)) && (
        <Reaction
          verb="Tip"
          class={tips > 0 ? 'tips' : ''}
          onClick={isOwn ? undefined : () => offerTip(post)}
        >
          <Figure
            icon="coin"
            shown={tips > 0 ? count(tips, 'sat') : 'Tip'}
            spoken={`${count(tips, 'sat')} in tips`}
          />
        </Reaction>
      )}
      {[...new Set(labels)].map((label) => (
        <Badge key={label} tone="warning">
          {label} pending
        </Badge>
      ))}
      <button type="button" class="verify" onClick={() => offerProof(post)}>
        <Icon name="shield" />
        Verify
      </button>
      <a class="inspect" href={link('inspect', { txid })}>
        <Icon name="bytes" />
        Inspect
      </a>
    </p>
  );
}

/** @param {{ verb: string, class?: string, onClick: (() => void) | undefined, children: Children }} props */
function Reaction({ verb, class: more, onClick, children }) {
  if (!canPost.value || !onClick) return <span class={more}>{children}</span>;
  return (
    <button type="button" class={more} title={verb} onClick={onClick}>
      <span class="spoken">{verb}: </span>
      {children}
    </button>
  );
}

/** @param {{ icon: IconName, shown: string, spoken: string }} props */
function Figure({ icon, shown, spoken }) {
  return (
    <>
      <Icon name={icon} />
      <span aria-hidden="true">{shown}</span>
      <span class="spoken">{spoken}</span>
    </>
  );
}
