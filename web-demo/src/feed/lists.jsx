// The pages that are one list each.

import { address } from '../account/session.js';
import { useLive } from '../host/live.js';
import { PollButton } from '../posting/poll-form.jsx';
import { TopicFollowButton } from '../posting/ties.jsx';
import { PostBox } from '../posting/post-box.jsx';
import { link } from '../routes.js';
import { Tabs } from '../ui/widgets.jsx';
import { DatedPosts } from './dated-posts.jsx';
import { LiveList } from './live-list.jsx';
import { PersonRow } from './people.jsx';
import { PostList } from './post.jsx';
import { TopicList, topicFigures } from './topics.jsx';

/** @import { Route } from '../routes.js' */

/** @param {{ children: string }} props The tabs already show it. */
const TabTitle = ({ children }) => <h1 class="spoken">{children}</h1>;

/** @param {{ viewer: string }} props */
export function Home({ viewer }) {
  return (
    <>
      <TabTitle>Home</TabTitle>
      <PostBox />
      <PostList
        from={[
          (api, options) => api.accountPosts(viewer, options),
          (api, options) => api.followingFeed(viewer, options),
        ]}
        empty={
          <>
            Your posts, and those of the people you follow, will be here. Find some among the{' '}
            <a href={link('')}>latest posts</a>.
          </>
        }
      />
    </>
  );
}

export function Latest() {
  return (
    <>
      <TabTitle>Latest posts</TabTitle>
      <PostBox />
      <DatedPosts
        from={(api, options) => api.recentPosts(options)}
        empty="No posts yet. They will appear as they are sent."
      />
    </>
  );
}

export function Top() {
  return (
    <>
      <TabTitle>Most liked this week</TabTitle>
      <PostList
        from={(api, options) => api.topPosts({ ...options, period: 'week' })}
        order="ranked"
        empty="No post of the past week has a like."
      />
    </>
  );
}

export function Polls() {
  return (
    <>
      <TabTitle>Polls</TabTitle>
      {address.value && (
        <div class="row">
          <PollButton />
        </div>
      )}
      <PostList from={(api, options) => api.polls(options)} empty="No polls yet." />
    </>
  );
}

export function Topics() {
  return (
    <>
      <TabTitle>Topics</TabTitle>
      <TopicList from={(api, options) => api.topics(options)} empty="No topics yet." />
    </>
  );
}

/** @param {Route} props */
export function Topic({ query }) {
  const name = query.get('name') ?? '';
  const { value: topic } = useLive((api, signal) => api.topic(name, { signal }));
  return (
    <>
      <div class="row apart">
        <div class="shrinks">
          <h1 class="user-text">
            #<bdi>{name}</bdi>
          </h1>
          <p class="muted">{topic && topicFigures(topic)}</p>
        </div>
        <TopicFollowButton topic={name} isFollowed={topic?.followed ?? false} />
      </div>
      <PostBox topic={name} />
      <DatedPosts
        from={(api, options) => api.topicPosts(name, options)}
        empty="No posts in this topic."
      />
    </>
  );
}

/** @param {Route} props */
export function Search({ query }) {
  const q = query.get('q') ?? '';
  const lists = {
    Posts: (
      <PostList from={(api, options) => api.searchPosts(q, options)} empty="No post matches." />
    ),
    People: (
      <LiveList
        from={(api, options) => api.searchPeople(q, options)}
        keyOf={(it) => it.address}
        order="ranked"
        empty="Nobody matches."
      >
        {(account) => <PersonRow account={account} />}
      </LiveList>
    ),
    Topics: (
      <TopicList from={(api, options) => api.searchTopics(q, options)} empty="No topic matches." />
    ),
  };
  const scopes = /** @type {(keyof typeof lists)[]} */ (Object.keys(lists));
  const chosen = scopes.find((scope) => scope.toLowerCase() === query.get('in')) ?? 'Posts';
  return (
    <>
      <h1 class="user-text">
        Results for “<bdi>{q}</bdi>”
      </h1>
      <Tabs
        label="Kinds of result"
        class="chip"
        links={scopes.map((it) => [it, link('search', { q, in: it.toLowerCase() }), it === chosen])}
      />
      {lists[chosen]}
    </>
  );
}
