// One post.

import { link } from '../routes.js';
import { h, icon } from '../ui/dom.js';
import { abbreviate, age, count, moment, number } from '../ui/format.js';
import { userText } from '../ui/user-text.js';
import { badge, spoken } from '../ui/widgets.js';
import { avatar, displayName, identity } from './people.js';
import { pollBars } from './poll.js';
import { topicLink } from './topics.js';

/** @import { Post } from '../../memo-decoder/client.js' */
/** @typedef {NonNullable<Post['parent']>} Reference */

/** Deeper replies are indented no further, and say what they answer. */
const DEEPEST_INDENT = 4;

/** @param {Post[]} posts */
export const postRows = (posts) => new Map(posts.map((post) => [post.txid, postEntry(post)]));

/** @param {Post[]} replies In reading order. */
export function replyRows(replies) {
  /** @type {Map<string | undefined, number>} */
  const depths = new Map();
  return new Map(
    replies.map((reply) => {
      const depth = (depths.get(reply.parent?.txid) ?? -1) + 1;
      depths.set(reply.txid, depth);
      const entry = postEntry(reply, { showsParent: depth > 0 });
      entry.classList.add('reply');
      entry.style.setProperty('--depth', String(Math.min(depth, DEEPEST_INDENT)));
      return [reply.txid, entry];
    }),
  );
}

/** @param {Post} post */
export function postEntry(post, { showsParent = true } = {}) {
  const { author, parent, repostOf, time } = post;
  return h(
    'article',
    {
      class: 'entry',
      'data-txid': post.txid,
      'data-status': post.status,
      'aria-label': `Post by ${displayName(author)}`,
    },
    avatar(author),
    h(
      'div',
      { class: 'entry-body' },
      h(
        'p',
        { class: 'byline' },
        h(
          'span',
          { class: 'who' },
          ...identity(author),
          h('time', { datetime: new Date(time).toISOString(), title: moment(time) }, age(time)),
          !post.verified && badge('warning', 'Author inferred'),
        ),
        statusBadge(post),
      ),
      post.topic !== null && h('p', { class: 'context' }, topicLink(post.topic)),
      showsParent && parent && h('p', { class: 'context' }, 'Replying to ', referenceLink(parent)),
      post.text && userText(post.text, 'post-text'),
      post.textHex && h('p', { class: 'muted small' }, 'Some of this text is not valid UTF-8.'),
      repostOf &&
        h(
          'div',
          { class: 'quote' },
          h('p', { class: 'context' }, 'Reposted from ', referenceLink(repostOf)),
          repostOf.text && userText(repostOf.text),
        ),
      post.poll && pollBars(post.poll),
      footer(post),
    ),
  );
}

/** @param {Post} post */
function statusBadge({ status, height }) {
  const mark =
    height === null
      ? badge('warning', icon('clock'), 'Pending')
      : badge(
          '',
          icon('check'),
          status === 'final' ? 'Final' : 'Confirmed',
          h('span', { class: 'wide-only' }, `· ${number(height)}`),
        );
  mark.title =
    height === null
      ? 'In the mempool. It may still be dropped.'
      : `In block ${number(height)}${status === 'final' ? ', under at least ten more' : ''}.`;
  return mark;
}

/** @param {Reference} reference */
function referenceLink({ txid, author }) {
  if (!author) return `an unknown post, ${abbreviate(txid)}`;
  return h('a', { href: link('post', { txid }) }, h('bdi', {}, displayName(author)));
}

/** @param {Post} post */
function footer({ txid, counts, tips }) {
  /**
   * @param {string} symbol
   * @param {number} amount
   * @param {string} text
   */
  const figure = (symbol, amount, text) => [
    icon(symbol),
    h('span', { 'aria-hidden': 'true' }, number(amount)),
    spoken(text),
  ];
  return h(
    'p',
    { class: 'post-footer' },
    h(
      'a',
      { href: link('post', { txid }), title: 'Open the thread' },
      ...figure('reply', counts.replies, count(counts.replies, 'reply', 'replies')),
    ),
    h('span', { title: 'Likes' }, ...figure('heart', counts.likes, count(counts.likes, 'like'))),
    h(
      'span',
      { title: 'Reposts' },
      ...figure('repost', counts.reposts, count(counts.reposts, 'repost')),
    ),
    tips > 0 &&
      h(
        'span',
        { class: 'tips', title: 'Tips' },
        icon('coin'),
        count(tips, 'sat'),
        spoken(' in tips'),
      ),
    h('a', { class: 'inspect', href: link('inspect', { txid }) }, icon('bytes'), 'Inspect'),
  );
}
