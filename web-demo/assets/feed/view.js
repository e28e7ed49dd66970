// The frame around each of the feed's pages.

import { link } from '../routes.js';
import { fill, h, icon, patch } from '../ui/dom.js';
import { button, heading } from '../ui/widgets.js';
import { OWN_ORIGIN } from './connection.js';
import { hostForm } from './host-form.js';
import { PAGES, missing } from './pages.js';
import { hostFigures, onStatus, troubleBanner } from './status.js';
import { activeTopics } from './topics.js';

/** @import { Visit } from '../main.js' */

const TABS = { '': 'Latest', top: 'Top', polls: 'Polls', topics: 'Topics' };
const LONGEST_TERM = 200;

/** @param {Visit} visit */
export function feedView(visit) {
  const { connection } = visit;
  const view = h('div');
  const leave = new AbortController();
  const signal = AbortSignal.any([visit.signal, leave.signal]);
  if (connection.state !== 'absent') view.append(frame({ ...visit, signal }));
  onStatus({ ...visit, signal }, () => {
    if (connection.state !== 'absent') return;
    leave.abort();
    fill(view, invitation(visit));
  });
  return view;
}

/** @param {Visit} visit */
function frame(visit) {
  const tabs = Object.entries(TABS).map(([page, label]) =>
    h(
      'a',
      { class: 'button', href: link(page), 'aria-current': page === visit.page && 'page' },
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
          pauseButton(visit),
        ),
        searchForm(visit),
      ),
      troubleBanner(visit),
      ...(PAGES.get(visit.page) ?? missing)(visit),
    ),
    h(
      'div',
      { class: 'stack sidebar' },
      h(
        'section',
        { class: 'host card stack tight' },
        h('h2', {}, 'Host'),
        hostFigures(visit),
        h(
          'details',
          { class: 'small' },
          h('summary', {}, `Change host: ${new URL(visit.connection.url).host}`),
          hostForm(visit.connection),
        ),
      ),
      activeTopics(visit),
    ),
  );
}

/** @param {Visit} visit */
function pauseButton(visit) {
  const { connection } = visit;
  const toggle = button(() => {
    connection.togglePause();
  });
  toggle.classList.add('square');
  onStatus(visit, () => {
    toggle.title = connection.isPaused ? 'Resume updates' : 'Pause updates';
    toggle.ariaLabel = toggle.title;
    patch(toggle, icon(connection.isPaused ? 'play' : 'pause'));
  });
  return toggle;
}

/** @param {Visit} visit */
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

/** @param {Visit} visit */
function invitation({ connection }) {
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
