// The page's addresses. They live in the fragment, so any file server will do, and it never
// sees what is being inspected.

import { signal } from '@preact/signals';

/**
 * `visit` counts the navigations before this one. `place` is where the reader was in this entry of
 * the history, and is kept up for the way back.
 *
 * @typedef {{ page: string, query: URLSearchParams, visit: number, place: { scroll: number, batches: number } }} Route
 */

/** @type {Map<number, Route['place']>} */
const places = new Map();
history.scrollRestoration = 'manual';

export const route = signal(readRoute(0));

addEventListener('hashchange', () => {
  route.value.place.scroll = scrollY;
  route.value = readRoute(route.value.visit + 1);
});

/**
 * @param {string} page
 * @param {Record<string, string>} [query] Empty values are left out.
 */
export function link(page, query = {}) {
  const search = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value !== ''),
  ).toString();
  return `#/${page}${search && `?${search}`}`;
}

/** @param {string} address From `link`. The view stays as it is. */
export function replaceRoute(address) {
  try {
    history.replaceState(history.state, '', address);
  } catch {
    // Safari throws when typing causes too many of these.
  }
}

/**
 * @param {number} visit
 * @returns {Route}
 */
function readRoute(visit) {
  const [, page = '', search = ''] = /^#\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const place = places.get(history.state) ?? { scroll: 0, batches: 1 };
  if (!places.has(history.state)) history.replaceState(Math.random(), '');
  places.set(history.state, place);
  return { page, query: new URLSearchParams(search), visit, place };
}
