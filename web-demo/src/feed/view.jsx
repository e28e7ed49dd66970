// The frame around each of the feed's pages.

import { useState } from 'preact/hooks';
import { BackupReminder } from '../account/backup.jsx';
import { address } from '../account/session.js';
import { hasTokens, isPaused, state, status, togglePause } from '../host/connection.js';
import { ConnectPrompt } from '../host/host-form.jsx';
import { HostCard, HostProblem } from '../host/status.jsx';
import { link } from '../routes.js';
import { Tokens } from '../tokens/lists.jsx';
import { TokenPage } from '../tokens/token.jsx';
import { Icon } from '../ui/icon.jsx';
import { Button, Heading, Tabs } from '../ui/widgets.jsx';
import { Home, Latest, Polls, Search, Top, Topic, Topics } from './lists.jsx';
import { Notifications } from './notifications.jsx';
import { Profile } from './profile.jsx';
import { Statistics } from './stats.jsx';
import { Tag, TagCard } from './tags.jsx';
import { Thread } from './thread.jsx';
import { TopicCard } from './topics.jsx';

/** @import { FunctionComponent } from 'preact' */
/** @import { Route } from '../routes.js' */

/** @type {Map<string, FunctionComponent<Route>>} */
const PAGES = new Map(
  Object.entries({
    '': Latest,
    top: Top,
    polls: Polls,
    topics: Topics,
    topic: Topic,
    tag: Tag,
    stats: Statistics,
    tokens: Tokens,
    token: TokenPage,
    post: Thread,
    account: Profile,
    search: Search,
  }),
);
/** These need an account. */
const OWN_PAGES = new Map(Object.entries({ home: Home, notifications: Notifications }));
const TABS = {
  home: 'Home',
  '': 'Latest',
  top: 'Top',
  polls: 'Polls',
  topics: 'Topics',
  tokens: 'Tokens',
  stats: 'Stats',
};
const LONGEST_TERM = 200;

/** @param {Route} props */
export function FeedView(props) {
  if (state.value === 'absent') return <ConnectPrompt />;
  // The status names the network, and so the viewer, without whom muted posts would flash by.
  if (state.value === 'connecting' && !status.value) return <p class="empty">Loading…</p>;
  const viewer = address.value;
  const tabs = Object.entries(TABS).filter(([page]) =>
    page === 'tokens' ? hasTokens.value : viewer || !OWN_PAGES.has(page),
  );
  const pauseLabel = isPaused.value ? 'Resume updates' : 'Pause updates';
  return (
    <div class="columns" key={viewer}>
      <div class="stack">
        <div class="row apart">
          <Tabs
            label="Lists"
            links={tabs.map(([page, label]) => [label, link(page), page === props.page])}
          />
          <div class="row search-row">
            <SearchForm {...props} />
            <Button class="square" label={pauseLabel} title={pauseLabel} onClick={togglePause}>
              <Icon name={isPaused.value ? 'play' : 'pause'} />
            </Button>
          </div>
        </div>
        <HostProblem />
        <BackupReminder />
        <Page {...props} />
      </div>
      <div class="stack sidebar">
        {viewer && (
          <TopicCard
            title="Your topics"
            from={(api, options) => api.followedTopics(viewer, options)}
          />
        )}
        <TopicCard title="Active topics" from={(api, options) => api.topics(options)} />
        <TagCard />
        <HostCard />
      </div>
    </div>
  );
}

/** @param {Route} props */
function Page(props) {
  const [Public, Own] = [PAGES.get(props.page), OWN_PAGES.get(props.page)];
  if (Public) return <Public {...props} />;
  if (Own && address.value) return <Own viewer={address.value} />;
  return Own ? (
    <Heading title="This page is an account’s own">
      <a href={link('wallet')}>Create an account, or bring yours</a>
    </Heading>
  ) : (
    <Heading title="No such page">
      <a href={link('')}>Go to the latest posts</a>
    </Heading>
  );
}

/** @param {Route} props */
function SearchForm({ query }) {
  const [text, setText] = useState(query.get('q') ?? '');
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const q = text.trim();
    location.hash = q ? link('search', { q, in: query.get('in') ?? '' }) : link('');
  };
  return (
    <form class="search" role="search" onSubmit={onSubmit}>
      <Icon name="search" />
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        maxLength={LONGEST_TERM}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </form>
  );
}
