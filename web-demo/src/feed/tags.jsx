// A tag's posts, and the week's tags.

import { useLive } from '../host/live.js';
import { link } from '../routes.js';
import { DatedPosts } from './dated-posts.jsx';
import { CountsCard, IN_A_CARD } from './topics.jsx';

/** @param {import('../routes.js').Route} props */
export function Tag({ query }) {
  const name = query.get('name') ?? '';
  return (
    <>
      <h1 class="user-text">
        Posts with #<bdi>{name}</bdi>
      </h1>
      <DatedPosts
        from={(api, options) => api.tagPosts(name, options)}
        empty="No post has this tag."
      />
    </>
  );
}

export function TagCard() {
  const { value } = useLive((api, signal) =>
    api.topTags({ period: 'week', limit: IN_A_CARD, signal }).page(),
  );
  return (
    <CountsCard
      title="This week’s tags"
      items={value?.items}
      linkTo={(name) => link('tag', { name })}
    />
  );
}
