// An account's page.

import { address as viewer } from '../account/session.js';
import { hasTokens } from '../host/connection.js';
import { useLive } from '../host/live.js';
import { ProfileButtons } from '../posting/profile-forms.jsx';
import { TieButtons } from '../posting/ties.jsx';
import { link } from '../routes.js';
import { Balances } from '../tokens/lists.jsx';
import { number } from '../ui/format.js';
import { UserText } from '../ui/user-text.jsx';
import { Badge, Tabs } from '../ui/widgets.jsx';
import { ActionList, LinkList } from './activity.jsx';
import { DatedPosts } from './dated-posts.jsx';
import { Entry } from './entry.jsx';
import { LiveList } from './live-list.jsx';
import { Avatar, PictureOffer, displayName } from './people.jsx';

/** @import { Account, Link } from '#pkg/client.js' */
/** @import { Source } from './live-list.jsx' */

/** @param {import('../routes.js').Route} props */
export function Profile({ query }) {
  const address = query.get('address') ?? '';
  // If this fails, the list below says why.
  const { value: account } = useLive((api, signal) => api.account(address, { signal }));
  const { value: links } = useLive((api, signal) => api.links(address, { signal }).page());
  const linked = query.get('linked') === 'true';
  const lists = {
    Posts: (
      <>
        {(linked || !!links?.items.some((it) => it.state === 'active')) && (
          <p class="small">
            <a href={link('account', { address, linked: linked ? '' : 'true' })}>
              {linked ? 'Leave out' : 'Include'} the posts of its linked accounts
            </a>
          </p>
        )}
        <DatedPosts
          from={(api, options) =>
            api.accountPosts(address, { ...options, replies: 'include', linked })
          }
          empty="No posts yet."
        />
      </>
    ),
    Activity: <ActionList address={address} />,
    Followers: (
      <TieList
        from={(api, options) => api.followers(address, options)}
        kind="Follower"
        empty="No followers yet."
      />
    ),
    Following: (
      <TieList
        from={(api, options) => api.following(address, options)}
        kind="Following"
        empty="Follows nobody yet."
      />
    ),
    Muted: (
      <TieList
        from={(api, options) => api.mutes(address, options)}
        kind="Muting"
        empty="Mutes nobody."
      />
    ),
    Links: <LinkList address={address} />,
    ...(hasTokens.value && { Tokens: <Balances address={address} /> }),
  };
  const tabs = /** @type {(keyof typeof lists)[]} */ (Object.keys(lists));
  const chosen = tabs.find((tab) => tab.toLowerCase() === query.get('tab')) ?? 'Posts';
  return (
    <>
      <h1 class="user-text">
        <bdi>{account ? displayName(account) : 'Profile'}</bdi>
      </h1>
      {account && <Summary account={account} />}
      {account &&
        (account.address === viewer.value ? (
          <ProfileButtons account={account} />
        ) : (
          <TieButtons account={account} />
        ))}
      <Tabs
        label="About this account"
        class="chip"
        links={tabs.map((it) => [
          it,
          link('account', { address, tab: it.toLowerCase() }),
          it === chosen,
        ])}
      />
      {lists[chosen]}
    </>
  );
}

/** @param {{ account: Account }} props */
function Summary({ account }) {
  const { address, counts, pending, tips } = account;
  /** @type {[number, string][]} */
  const figures = [
    [counts.posts, counts.posts === 1 ? 'post' : 'posts'],
    [counts.replies, counts.replies === 1 ? 'reply' : 'replies'],
    [counts.followers, counts.followers === 1 ? 'follower' : 'followers'],
    [counts.following, 'following'],
    [tips, 'sats in tips'],
  ];
  return (
    <div class="entry profile card">
      <Avatar author={account} />
      <div class="entry-body">
        <div class="row">
          {pending.map((field) => (
            <Badge key={field} tone="warning">
              New {field} pending
            </Badge>
          ))}
          {account.viewer?.followedBy && <Badge>Follows you</Badge>}
          {account.viewer?.mutes && <Badge>You mute this account</Badge>}
        </div>
        <p class="mono muted">{address}</p>
        <UserText text={account.profile} />
        <p class="figures-row">
          {figures.map(([value, label]) => (
            <span key={label}>
              <strong>{number(value)}</strong> {label}
            </span>
          ))}
        </p>
        <PictureOffer author={account} />
      </div>
    </div>
  );
}

/** @param {{ from: Source<Link>, kind: string, empty: string }} props */
function TieList({ from, kind, empty }) {
  return (
    <LiveList from={from} keyOf={({ account }) => account.address} order="newest" empty={empty}>
      {(tie) => <Entry action={{ ...tie, author: tie.account }} kind={kind} />}
    </LiveList>
  );
}
