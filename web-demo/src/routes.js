// The page's addresses. They live in the fragment, so any file server will do, and it never
// sees what is being inspected.

import { signal } from '@preact/signals';

/**
 * `visit` counts the navigations before this one.
 *
 * @typedef {{ page: string, query: URLSearchParams, visit: number }} Route
 */

export const route = signal(readRoute(0));

addEventListener('hashchange', () => {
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
    history.replaceState(null, '', address);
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
  return { page, query: new URLSearchParams(search), visit };
}
