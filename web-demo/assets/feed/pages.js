// What each of the feed's addresses shows.

import { link } from '../routes.js';
import { h, patch } from '../ui/dom.js';
import { explain } from '../ui/format.js';
import { notice } from '../ui/widgets.js';
import { liveList } from './live-list.js';
import { displayName, personRow, profile } from './people.js';
import { postEntry, postRows, replyRows } from './post.js';
import { topicFigures, topicRows } from './topics.js';
import { watch } from './watch.js';
import { ApiError } from '../../memo-decoder/client.js';

/** @import { Account, Post } from '../../memo-decoder/client.js' */
/** @import { PageContext } from '../main.js' */
/** @import { Source } from './live-list.js' */
/** @typedef {(context: PageContext) => HTMLElement[]} Page */

/** @type {Map<string, Page>} */
export const PAGES = new Map([
  ['', latest],
  ['top', top],
  ['polls', polls],
  ['topics', topics],
  ['topic', topic],
  ['post', thread],
  ['account', account],
  ['search', search],
]);

/** @type {Page} */
export function missing() {
  return [
    h('h1', {}, 'No such page'),
    h('p', {}, h('a', { href: link('') }, 'Go to the latest posts')),
  ];
}

/**
 * @param {PageContext} context
 * @param {Source<Post>['list']} list
 * @param {string} empty
 */
function posts(context, list, empty) {
  return liveList(context, { list, render: postRows, order: 'newest', empty });
}

/** @param {string} title The tabs already show it. */
function tabTitle(title) {
  return h('h1', { class: 'spoken' }, title);
}

/** @param {PageContext} context */
function latest(context) {
  const { api } = context.connection;
  return [
    tabTitle('Latest posts'),
    posts(
      context,
      (options) => api.recentPosts(options),
      'No posts yet. They will appear as they are sent.',
    ),
  ];
}

/** @param {PageContext} context */
function top(context) {
  const list = liveList(context, {
    list: (options) => context.connection.api.topPosts({ ...options, period: 'week' }),
    render: postRows,
    order: 'ranked',
    empty: 'No post of the past week has a like.',
  });
  return [tabTitle('Most liked this week'), list];
}

/** @param {PageContext} context */
function polls(context) {
  return [
    tabTitle('Polls'),
    posts(context, (options) => context.connection.api.polls(options), 'No polls yet.'),
  ];
}

/** @param {PageContext} context */
function topics(context) {
  const { api } = context.connection;
  return [
    tabTitle('Topics'),
    liveList(context, {
      list: (options) => api.topics(options),
      render: topicRows,
      order: 'ranked',
      empty: 'No topics yet.',
    }),
  ];
}

/** @param {PageContext} context */
function topic(context) {
  const {
    connection: { api },
    query,
    signal,
  } = context;
  const name = query.get('name') ?? '';
  const figures = h('p', { class: 'muted' });
  const read = async () => {
    patch(figures, topicFigures(await api.topic(name, { signal })));
  };
  watch(context, read, (error) => {
    if (isRefusal(error)) patch(figures);
  });
  return [
    h('div', {}, h('h1', { class: 'user-text' }, '#', h('bdi', {}, name)), figures),
    posts(context, (options) => api.topicPosts(name, options), 'No posts in this topic.'),
  ];
}

/** @param {PageContext} context */
function thread(context) {
  const {
    connection: { api },
    query,
    signal,
  } = context;
  const txid = query.get('txid') ?? '';
  const lineage = h('ol', { class: 'list card flush' });
  const problem = h('div', { role: 'status' });
  const replies = h(
    'section',
    { class: 'stack tight' },
    h('h2', {}, 'Replies'),
    liveList(context, {
      list: (options) => api.thread(txid, options),
      render: replyRows,
      order: 'tree',
      empty: 'No replies yet.',
    }),
  );
  const body = h('div', { class: 'stack', hidden: true }, lineage, replies);

  const read = async () => {
    const post = await api.post(txid, { signal });
    const entries = [...post.ancestors, post].map((it, index) =>
      postEntry(it, { showsParent: index === 0 }),
    );
    entries.at(-1)?.classList.add('subject');
    patch(lineage, ...entries.map((entry) => h('li', {}, entry)));
    patch(problem);
    body.hidden = false;
  };
  watch(context, read, (error) => {
    const isGone = error instanceof ApiError && error.code === 'notFound';
    if (!isRefusal(error) && !body.hidden) return;
    body.hidden = true;
    patch(
      problem,
      notice(
        'warning',
        isGone
          ? 'The host has no such post. It was retracted, or has not arrived yet.'
          : explain(error),
      ),
    );
  });
  return [h('h1', {}, 'Thread'), h('div', {}, problem, body)];
}

/** @param {PageContext} context */
function account(context) {
  const {
    connection: { api },
    query,
    signal,
  } = context;
  const address = query.get('address') ?? '';
  const name = h('bdi', {}, 'Profile');
  const summary = h('div', { class: 'entry profile card', hidden: true });
  const read = async () => {
    const found = await api.account(address, { signal });
    const show = () => {
      patch(summary, ...profile(found, show));
    };
    patch(name, displayName(found));
    show();
    summary.hidden = false;
  };
  watch(context, read, (error) => {
    // The list below says why.
    if (isRefusal(error)) summary.hidden = true;
  });
  return [
    h('h1', { class: 'user-text' }, name),
    summary,
    posts(
      context,
      (options) => api.accountPosts(address, { ...options, replies: 'include' }),
      'No posts yet.',
    ),
  ];
}

/** @param {PageContext} context */
function search(context) {
  const {
    connection: { api },
    query,
  } = context;
  const term = query.get('q') ?? '';
  const personRows = (/** @type {Account[]} */ people) =>
    new Map(people.map((it) => [it.address, personRow(it)]));
  /** @type {Record<string, () => HTMLElement>} */
  const lists = {
    Posts: () => posts(context, (options) => api.searchPosts(term, options), 'No post matches.'),
    People: () =>
      liveList(context, {
        list: (options) => api.searchPeople(term, options),
        render: personRows,
        order: 'ranked',
        empty: 'Nobody matches.',
      }),
    Topics: () =>
      liveList(context, {
        list: (options) => api.searchTopics(term, options),
        render: topicRows,
        order: 'ranked',
        empty: 'No topic matches.',
      }),
  };
  const scopes = Object.keys(lists);
  const chosen = scopes.find((scope) => scope.toLowerCase() === query.get('in')) ?? 'Posts';
  const tabs = scopes.map((scope) =>
    h(
      'a',
      {
        class: 'button chip',
        href: link('search', { q: term, in: scope.toLowerCase() }),
        'aria-current': scope === chosen && 'page',
      },
      scope,
    ),
  );
  return [
    h('h1', { class: 'user-text' }, 'Results for “', h('bdi', {}, term), '”'),
    h('nav', { class: 'row', 'aria-label': 'Kinds of result' }, ...tabs),
    h('div', {}, lists[chosen]?.()),
  ];
}

/**
 * Unlike a lost connection, this makes what is shown untrue.
 *
 * @param {unknown} error
 */
function isRefusal(error) {
  return error instanceof ApiError && (error.code === 'notFound' || error.code === 'badRequest');
}
