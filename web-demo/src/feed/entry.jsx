// The frame of anything that someone did: who, when, and how settled it is.

import { link } from '../routes.js';
import { abbreviate, age, moment, number } from '../ui/format.js';
import { Icon } from '../ui/icon.jsx';
import { UserText } from '../ui/user-text.jsx';
import { Badge } from '../ui/widgets.jsx';
import { Avatar, Identity, displayName } from './people.jsx';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Author, Reference, Timing } from '#pkg/client.js' */

/** @param {{ txid: string, vout?: number }} action */
export const actionKey = ({ txid, vout }) => `${txid}:${vout}`;

/**
 * @param {object} props
 * @param {Timing & { txid: string, author: Author, verified?: boolean }} props.action
 * @param {string} props.kind As in "Post by Alice".
 * @param {string} [props.class]
 * @param {number} [props.depth]
 * @param {Children} [props.children]
 */
export function Entry({ action, kind, class: more = '', depth = 0, children }) {
  const { author, time } = action;
  return (
    <article
      class={`entry ${more}`}
      style={{ '--depth': depth }}
      data-txid={action.txid}
      data-status={action.status}
      aria-label={`${kind} ${displayName(author)}`}
    >
      <Avatar author={author} />
      <div class="entry-body">
        <p class="byline">
          <span class="who">
            <Identity author={author} />
            <time dateTime={new Date(time).toISOString()} title={moment(time)}>
              {age(time)}
            </time>
            {action.verified === false && <Badge tone="warning">Author inferred</Badge>}
          </span>
          <StatusBadge {...action} />
        </p>
        {children}
      </div>
    </article>
  );
}

/** @param {Timing} props */
export function StatusBadge({ status, height }) {
  if (height === null) {
    return (
      <Badge tone="warning" title="In the mempool. It may still be dropped.">
        <Icon name="clock" />
        Pending
      </Badge>
    );
  }
  return (
    <Badge
      title={`In block ${number(height)}${status === 'final' ? ', under at least ten more' : ''}.`}
    >
      <Icon name="check" />
      {status === 'final' ? 'Final' : 'Confirmed'}
      <span class="wide-only">· {number(height)}</span>
    </Badge>
  );
}

/** @param {{ to: Reference }} props */
export function ReferenceLink({ to: { txid, author, muted } }) {
  if (!author) return <>{muted ? 'a muted account' : `an unknown post, ${abbreviate(txid)}`}</>;
  return (
    <a href={link('post', { txid })}>
      <bdi>{displayName(author)}</bdi>
    </a>
  );
}

/** @param {{ lead: string, post: Reference }} props */
export function Quote({ lead, post }) {
  return (
    <div class="quote">
      <p class="context">
        {lead} <ReferenceLink to={post} />
      </p>
      <UserText text={post.text} />
    </div>
  );
}
