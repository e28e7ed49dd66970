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
/** @import { Visit } from '../main.js' */
/** @import { Source } from './live-list.js' */
/** @typedef {(visit: Visit) => HTMLElement[]} Page */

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
 * @param {Visit} visit
 * @param {Source<Post>['list']} list
 * @param {string} empty
 */
function posts(visit, list, empty) {
  return liveList(visit, { list, render: postRows, order: 'newest', empty });
}

/** @param {string} title The tabs already show it. */
function tabTitle(title) {
  return h('h1', { class: 'spoken' }, title);
}

/** @param {Visit} visit */
function latest(visit) {
  const { api } = visit.connection;
  return [
    tabTitle('Latest posts'),
    posts(
      visit,
      (options) => api.recentPosts(options),
      'No posts yet. They will appear as they are sent.',
    ),
  ];
}

/** @param {Visit} visit */
function top(visit) {
  const list = liveList(visit, {
    list: (options) => visit.connection.api.topPosts({ ...options, period: 'week' }),
    render: postRows,
    order: 'ranked',
    empty: 'No post of the past week has a like.',
  });
  return [tabTitle('Most liked this week'), list];
}

/** @param {Visit} visit */
function polls(visit) {
  return [
    tabTitle('Polls'),
    posts(visit, (options) => visit.connection.api.polls(options), 'No polls yet.'),
  ];
}

/** @param {Visit} visit */
function topics(visit) {
  const { api } = visit.connection;
  return [
    tabTitle('Topics'),
    liveList(visit, {
      list: (options) => api.topics(options),
      render: topicRows,
      order: 'ranked',
      empty: 'No topics yet.',
    }),
  ];
}

/** @param {Visit} visit */
function topic(visit) {
  const {
    connection: { api },
    query,
    signal,
  } = visit;
  const name = query.get('name') ?? '';
  const figures = h('p', { class: 'muted' });
  const read = async () => {
    patch(figures, topicFigures(await api.topic(name, { signal })));
  };
  watch(visit, read, (error) => {
    if (isRefusal(error)) patch(figures);
  });
  return [
    h('div', {}, h('h1', { class: 'user-text' }, '#', h('bdi', {}, name)), figures),
    posts(visit, (options) => api.topicPosts(name, options), 'No posts in this topic.'),
  ];
}

/** @param {Visit} visit */
function thread(visit) {
  const {
    connection: { api },
    query,
    signal,
  } = visit;
  const txid = query.get('txid') ?? '';
  const lineage = h('ol', { class: 'list card flush' });
  const problem = h('div', { role: 'status' });
  const replies = h(
    'section',
    { class: 'stack tight' },
    h('h2', {}, 'Replies'),
    liveList(visit, {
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
  watch(visit, read, (error) => {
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

/** @param {Visit} visit */
function account(visit) {
  const {
    connection: { api },
    query,
    signal,
  } = visit;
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
  watch(visit, read, (error) => {
    // The list below says why.
    if (isRefusal(error)) summary.hidden = true;
  });
  return [
    h('h1', { class: 'user-text' }, name),
    summary,
    posts(
      visit,
      (options) => api.accountPosts(address, { ...options, replies: 'include' }),
      'No posts yet.',
    ),
  ];
}

/** @param {Visit} visit */
function search(visit) {
  const {
    connection: { api },
    query,
  } = visit;
  const term = query.get('q') ?? '';
  const personRows = (/** @type {Account[]} */ people) =>
    new Map(people.map((it) => [it.address, personRow(it)]));
  /** @type {Record<string, () => HTMLElement>} */
  const lists = {
    Posts: () => posts(visit, (options) => api.searchPosts(term, options), 'No post matches.'),
    People: () =>
      liveList(visit, {
        list: (options) => api.searchPeople(term, options),
        render: personRows,
        order: 'ranked',
        empty: 'Nobody matches.',
      }),
    Topics: () =>
      liveList(visit, {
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
