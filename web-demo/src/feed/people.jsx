// Accounts: their names, avatars and rows.

import { signal } from '@preact/signals';
import { link } from '../routes.js';
import { abbreviate, count } from '../ui/format.js';
import { UserText, webUrl } from '../ui/user-text.jsx';
import { Badge, Button } from '../ui/widgets.jsx';

/** @import { Account, Author } from '#pkg/client.js' */

const GRAPHEMES = new Intl.Segmenter();

/** Loading a picture tells its server of the reader, so each is asked for. */
const allowedPictures = signal(/** @type {string[]} */ ([]));

/** @param {Author} author */
export const displayName = ({ name }) => (name?.trim() ? name : 'Anonymous');

/** @param {{ author: Author }} props */
export function Avatar({ author: { address, name, picture } }) {
  const url = webUrl(picture ?? '');
  const [initial] = GRAPHEMES.segment(name?.trim().toUpperCase() ?? '');
  const hue = Number.parseInt(address.slice(-6), 36) % 360;
  return (
    <span class="avatar" aria-hidden="true" style={{ '--hue': hue }}>
      {initial?.segment ?? '?'}
      {url && allowedPictures.value.includes(url.href) && (
        <img src={url.href} alt="" referrerpolicy="no-referrer" />
      )}
    </span>
  );
}

/** @param {{ author: Author }} props */
export function PictureOffer({ author: { picture } }) {
  if (!picture) return null;
  const url = webUrl(picture);
  if (!url) return <p class="muted small">The picture’s address is not a web address.</p>;
  if (allowedPictures.value.includes(url.href)) return null;
  const allow = () => (allowedPictures.value = [...allowedPictures.value, url.href]);
  return (
    <p>
      <Button title={url.href} onClick={allow}>
        Load the picture from {url.host}
      </Button>
    </p>
  );
}

/**
 * Anyone may take any name, so the address is always beside it.
 *
 * @param {{ author: Author }} props
 */
export function Identity({ author }) {
  return (
    <>
      <a class="name" href={link('account', { address: author.address })}>
        <bdi>{displayName(author)}</bdi>
      </a>
      <span class="mono" title={author.address}>
        {abbreviate(author.address)}
      </span>
      {author.pending.includes('name') && <Badge tone="warning">Name pending</Badge>}
    </>
  );
}

/** @param {{ account: Account }} props */
export function PersonRow({ account }) {
  return (
    <div class="entry">
      <Avatar author={account} />
      <div class="entry-body">
        <p class="byline">
          <Identity author={account} />
        </p>
        <UserText text={account.profile} />
        <p class="muted small">
          {count(account.counts.posts, 'post')} · {count(account.counts.followers, 'follower')}
          {account.tips > 0 && ` · ${count(account.tips, 'sat')} in tips`}
        </p>
      </div>
    </div>
  );
}
