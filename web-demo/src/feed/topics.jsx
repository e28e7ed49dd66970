// Topics, as links and as rows.

import { useLive } from '../host/live.js';
import { link } from '../routes.js';
import { age, count } from '../ui/format.js';
import { Card } from '../ui/widgets.jsx';
import { LiveList } from './live-list.jsx';

/** @import { Tag, Topic } from '#pkg/client.js' */
/** @import { Source } from './live-list.jsx' */

export const IN_A_CARD = 6;

/** @param {{ name: string, class?: string }} props */
export function TopicLink({ name, class: className = 'topic-link' }) {
  return (
    <a class={className} href={link('topic', { name })}>
      #<bdi>{name}</bdi>
    </a>
  );
}

/** @param {Topic} topic */
export function topicFigures({ counts, active }) {
  return `${count(counts.posts, 'post')} · ${count(counts.followers, 'follower')} · active ${age(active.time)}`;
}

/** @param {{ from: Source<Topic>, empty: string }} props */
export function TopicList({ from, empty }) {
  return (
    <LiveList from={from} keyOf={({ name }) => name} order="ranked" empty={empty}>
      {(topic) => (
        <div class="entry">
          <span class="avatar topic" aria-hidden="true">
            #
          </span>
          <div>
            <TopicLink name={topic.name} class="name" />
            <p class="muted small">{topicFigures(topic)}</p>
          </div>
        </div>
      )}
    </LiveList>
  );
}

/** @param {{ title: string, from: Source<Topic> }} props */
export function TopicCard({ title, from }) {
  const { value } = useLive((api, signal) => from(api, { limit: IN_A_CARD, signal }).page());
  return (
    <CountsCard title={title} items={value?.items} linkTo={(name) => link('topic', { name })} />
  );
}

/** @param {{ title: string, items: (Topic | Tag)[] | undefined, linkTo: (name: string) => string }} props */
export function CountsCard({ title, items, linkTo }) {
  if (!items?.length) return null;
  return (
    <Card title={title} class="tight">
      <ul class="topic-links">
        {items.map(({ name, counts }) => (
          <li key={name}>
            <a class="name" href={linkTo(name)}>
              #<bdi>{name}</bdi>
            </a>
            <span class="muted small">{count(counts.posts, 'post')}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
