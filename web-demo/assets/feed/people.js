// Accounts: their names, avatars and profiles.

import { link } from '../routes.js';
import { h } from '../ui/dom.js';
import { abbreviate, count, number } from '../ui/format.js';
import { userText, webUrl } from '../ui/user-text.js';
import { badge, button } from '../ui/widgets.js';

/** @import { Account, Author } from '../../memo-decoder/client.js' */

const GRAPHEMES = new Intl.Segmenter();

/** @type {Set<string>} Loading a picture tells its server of the reader, so each is asked for. */
const allowedPictures = new Set();

/** @param {Author} author */
export const displayName = ({ name }) => (name?.trim() ? name : 'Anonymous');

/** @param {Author} author */
export function avatar({ address, name, picture }) {
  const url = webUrl(picture ?? '');
  const [initial] = GRAPHEMES.segment(name?.trim().toUpperCase() ?? '');
  const image =
    url &&
    allowedPictures.has(url.href) &&
    h('img', { src: url.href, alt: '', referrerpolicy: 'no-referrer' });
  const hue = Number.parseInt(address.slice(-6), 36) % 360;
  return h(
    'span',
    { class: 'avatar', 'aria-hidden': 'true', '--hue': hue },
    initial?.segment ?? '?',
    image,
  );
}

/**
 * Anyone may take any name, so the address is always beside it.
 *
 * @param {Author} author
 */
export function identity(author) {
  return [
    h(
      'a',
      { class: 'name', href: link('account', { address: author.address }) },
      h('bdi', {}, displayName(author)),
    ),
    h('span', { class: 'mono', title: author.address }, abbreviate(author.address)),
    author.pending.includes('name') && badge('warning', 'Name pending'),
  ];
}

/** @param {Account} account */
export function personRow(account) {
  return h(
    'div',
    { class: 'entry' },
    avatar(account),
    h(
      'div',
      { class: 'entry-body' },
      h('p', { class: 'byline' }, ...identity(account)),
      account.profile && userText(account.profile),
      h(
        'p',
        { class: 'muted small' },
        `${count(account.counts.posts, 'post')} · ${count(account.counts.followers, 'follower')}`,
      ),
    ),
  );
}

/**
 * @param {Account} account
 * @param {() => void} onPictureAllowed
 */
export function profile(account, onPictureAllowed) {
  const { address, counts, pending, tips } = account;
  /** @type {[number, string][]} */
  const figures = [
    [counts.posts, counts.posts === 1 ? 'post' : 'posts'],
    [counts.replies, counts.replies === 1 ? 'reply' : 'replies'],
    [counts.followers, counts.followers === 1 ? 'follower' : 'followers'],
    [counts.following, 'following'],
    [tips, 'sats in tips'],
  ];
  return [
    avatar(account),
    h(
      'div',
      { class: 'entry-body' },
      h(
        'div',
        { class: 'row' },
        ...pending.map((field) => badge('warning', `New ${field} pending`)),
      ),
      h('p', { class: 'mono muted' }, address),
      account.profile && userText(account.profile),
      h(
        'p',
        { class: 'figures-row' },
        ...figures.map(([value, label]) =>
          h('span', {}, h('strong', {}, number(value)), ` ${label}`),
        ),
      ),
      pictureOffer(account, onPictureAllowed),
    ),
  ];
}

/**
 * @param {Author} author
 * @param {() => void} onAllowed
 */
function pictureOffer({ picture }, onAllowed) {
  if (!picture) return null;
  const url = webUrl(picture);
  if (!url) return h('p', { class: 'muted small' }, 'The picture’s address is not a web address.');
  if (allowedPictures.has(url.href)) return null;
  const allow = () => {
    allowedPictures.add(url.href);
    onAllowed();
  };
  const offer = button(allow, `Load the picture from ${url.host}`);
  offer.title = url.href;
  return h('p', {}, offer);
}
