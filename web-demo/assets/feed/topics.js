// Topics, as links and as rows.

import { link } from '../routes.js';
import { h, patch } from '../ui/dom.js';
import { age, count } from '../ui/format.js';
import { watch } from './watch.js';

/** @import { Topic } from '../../memo-decoder/client.js' */
/** @import { PageContext } from '../main.js' */

const ACTIVE_TOPICS = 6;

/** @param {string} name */
export function topicLink(name, className = 'topic-link') {
  return h('a', { class: className, href: link('topic', { name }) }, '#', h('bdi', {}, name));
}

/** @param {Topic} topic */
export function topicFigures({ counts, active }) {
  return `${count(counts.posts, 'post')} · ${count(counts.followers, 'follower')} · active ${age(active.time)}`;
}

/** @param {Topic[]} topics */
export function topicRows(topics) {
  return new Map(
    topics.map((topic) => [
      topic.name,
      h(
        'div',
        { class: 'entry' },
        h('span', { class: 'avatar topic', 'aria-hidden': 'true' }, '#'),
        h(
          'div',
          {},
          topicLink(topic.name, 'name'),
          h('p', { class: 'muted small' }, topicFigures(topic)),
        ),
      ),
    ]),
  );
}

/** @param {PageContext} context */
export function activeTopics(context) {
  const list = h('ul', { class: 'topic-links' });
  const section = h(
    'section',
    { class: 'card stack tight', hidden: true },
    h('h2', {}, 'Active topics'),
    list,
  );
  const read = async () => {
    const { items } = await context.connection.api
      .topics({ limit: ACTIVE_TOPICS, signal: context.signal })
      .page();
    section.hidden = items.length === 0;
    patch(
      list,
      ...items.map(({ name, counts }) =>
        h(
          'li',
          {},
          topicLink(name, 'name'),
          h('span', { class: 'muted small' }, count(counts.posts, 'post')),
        ),
      ),
    );
  };
  watch(context, read, () => {
    section.hidden = true;
  });
  return section;
}
