// What others did to the viewer and to the viewer's posts.

import { useEffect, useState } from 'preact/hooks';
import { useLive } from '../host/live.js';
import { link } from '../routes.js';
import { count } from '../ui/format.js';
import { readJson, writeJson } from '../ui/storage.js';
import { UserText } from '../ui/user-text.jsx';
import { Badge } from '../ui/widgets.jsx';
import { Entry, Quote, actionKey } from './entry.jsx';
import { LiveList } from './live-list.jsx';

/** @import { Notification, NotificationType } from '#pkg/client.js' */

/** Older ones count as read. */
const MOST_UNREAD = 20;
/** More than are counted, so that a retraction brings no old one back. */
const REMEMBERED = 100;

/** @type {Record<NotificationType, string>} */
const DEEDS = {
  reply: 'Replied',
  like: 'Liked',
  repost: 'Reposted',
  vote: 'Voted',
  follow: 'Followed you',
  send: 'Sent you',
  mention: 'Mentioned you',
};
const TYPES = /** @type {NotificationType[]} */ (Object.keys(DEEDS));

const seenName = (/** @type {string} */ address) => `memo-seen-${address}`;
const seenBy = (/** @type {string} */ address) =>
  readJson(seenName(address), /** @type {string[]} */ ([]));

/**
 * @param {string} address
 * @param {number} limit
 */
function useNewest(address, limit) {
  const { value } = useLive((api, signal) =>
    api.notifications(address, { type: TYPES, limit, signal }).page(),
  );
  return value?.items.map(actionKey);
}

/** @param {{ address: string }} props */
export function UnreadBadge({ address }) {
  const seen = seenBy(address);
  const unread = useNewest(address, MOST_UNREAD)?.filter((key) => !seen.includes(key)).length;
  if (!unread) return null;
  return (
    <span class="badge good" id="unread">
      {unread}
      {unread === MOST_UNREAD && '+'}
      <span class="spoken"> unread</span>
    </span>
  );
}

/** @param {{ viewer: string }} props */
export function Notifications({ viewer }) {
  const [seenBefore] = useState(() => seenBy(viewer));
  const newest = useNewest(viewer, REMEMBERED);
  useEffect(() => {
    if (newest) writeJson(seenName(viewer), newest);
  }, [newest?.join()]);
  const isNew = (/** @type {string} */ key) =>
    !seenBefore.includes(key) && !!newest?.slice(0, MOST_UNREAD).includes(key);
  return (
    <>
      <h1>Notifications</h1>
      <LiveList
        from={(api, options) => api.notifications(viewer, { ...options, type: TYPES })}
        keyOf={actionKey}
        order="newest"
        empty="Replies, mentions, likes, tips and new followers will appear here."
      >
        {(it) => <NotificationEntry notification={it} isNew={isNew(actionKey(it))} />}
      </LiveList>
    </>
  );
}

/** @param {{ notification: Notification, isNew: boolean }} props */
function NotificationEntry({ notification, isNew }) {
  const { type, txid, target, text, satoshis } = notification;
  const amount = satoshis ? count(satoshis, 'sat') : null;
  const deed =
    type === 'send'
      ? `${DEEDS.send} ${amount ?? 'a payment'}`
      : amount
        ? `Tipped ${amount}`
        : DEEDS[type];
  return (
    <Entry action={notification} kind="Notification from">
      <p class="row">
        {type === 'reply' || type === 'repost' || type === 'mention' ? (
          <a href={link('post', { txid })}>
            <strong>{deed}</strong>
          </a>
        ) : (
          <strong>{deed}</strong>
        )}
        {isNew && <Badge tone="good">New</Badge>}
      </p>
      <UserText text={text} />
      {target && <Quote lead="Post by" post={target} />}
    </Entry>
  );
}
