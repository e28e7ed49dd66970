// The frame around each of the feed's pages.

import { link } from '../routes.js';
import { fill, h, icon, patch } from '../ui/dom.js';
import { button, heading } from '../ui/widgets.js';
import { OWN_ORIGIN } from './connection.js';
import { hostForm } from './host-form.js';
import { PAGES, missing } from './pages.js';
import { hostFigures, onStatus, problemBanner } from './status.js';
import { activeTopics } from './topics.js';

/** @import { PageContext } from '../main.js' */

const TABS = { '': 'Latest', top: 'Top', polls: 'Polls', topics: 'Topics' };
const LONGEST_TERM = 200;

/** @param {PageContext} context */
export function feedView(context) {
  const { connection } = context;
  const view = h('div');
  const leave = new AbortController();
  const signal = AbortSignal.any([context.signal, leave.signal]);
  if (connection.state !== 'absent') view.append(frame({ ...context, signal }));
  onStatus({ ...context, signal }, () => {
    if (connection.state !== 'absent') return;
    leave.abort();
    fill(view, connectPrompt(context));
  });
  return view;
}

/** @param {PageContext} context */
function frame(context) {
  const tabs = Object.entries(TABS).map(([page, label]) =>
    h(
      'a',
      { class: 'button', href: link(page), 'aria-current': page === context.page && 'page' },
      label,
    ),
  );
  return h(
    'div',
    { class: 'columns' },
    h(
      'div',
      { class: 'stack' },
      h(
        'div',
        { class: 'row apart' },
        h(
          'div',
          { class: 'row' },
          h('nav', { class: 'row', 'aria-label': 'Lists' }, ...tabs),
          pauseButton(context),
        ),
        searchForm(context),
      ),
      problemBanner(context),
      ...(PAGES.get(context.page) ?? missing)(context),
    ),
    h(
      'div',
      { class: 'stack sidebar' },
      h(
        'section',
        { class: 'host card stack tight' },
        h('h2', {}, 'Host'),
        hostFigures(context),
        h(
          'details',
          { class: 'small' },
          h('summary', {}, `Change host: ${new URL(context.connection.url).host}`),
          hostForm(context.connection),
        ),
      ),
      activeTopics(context),
    ),
  );
}

/** @param {PageContext} context */
function pauseButton(context) {
  const { connection } = context;
  const toggle = button(() => {
    connection.togglePause();
  });
  toggle.classList.add('square');
  onStatus(context, () => {
    toggle.title = connection.isPaused ? 'Resume updates' : 'Pause updates';
    toggle.ariaLabel = toggle.title;
    patch(toggle, icon(connection.isPaused ? 'play' : 'pause'));
  });
  return toggle;
}

/** @param {PageContext} context */
function searchForm({ query }) {
  const input = h('input', {
    type: 'search',
    'aria-label': 'Search',
    placeholder: 'Search posts, people, topics',
    maxlength: LONGEST_TERM,
    value: query.get('q'),
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const q = input.value.trim();
    location.hash = q ? link('search', { q, in: query.get('in') ?? '' }) : link('');
  };
  return h('form', { class: 'search', role: 'search', onsubmit }, icon('search'), input);
}

/** @param {PageContext} context */
function connectPrompt({ connection }) {
  const reason =
    connection.url === OWN_ORIGIN
      ? 'This page came from a plain file server.'
      : `${connection.url} answers, but not as memo-host does.`;
  return h(
    'div',
    { class: 'invitation card stack' },
    heading('Connect to a host', `The live feed comes from a running memo-host. ${reason}`),
    hostForm(connection),
    h(
      'p',
      { class: 'muted' },
      'The ',
      h('a', { href: link('inspect') }, 'inspector'),
      ' and the ',
      h('a', { href: link('compose') }, 'composer'),
      ' need no host.',
    ),
  );
}
