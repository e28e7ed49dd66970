// One of the host's lists, kept current, with more of it on request.

import { announce } from '../ui/announce.js';
import { h, patch } from '../ui/dom.js';
import { explain } from '../ui/format.js';
import { button } from '../ui/widgets.js';
import { Rows } from './rows.js';
import { watch } from './watch.js';

/** @import { PageContext } from '../main.js' */
/** @import { Order } from './rows.js' */

/**
 * @template T
 * @typedef {object} Source
 * @property {(options: { limit: number, signal: AbortSignal }) => { pages(): AsyncIterable<{ items: T[], next: string | null }> }} list
 * @property {(items: T[]) => Map<string, HTMLElement>} render By a key that lasts.
 * @property {Order} order
 * @property {string} empty
 */

const BATCH = 20;
const LARGEST_PAGE = 100;
/** Arrivals lengthen a list up to this; then its oldest rows go. */
const MOST_UNASKED = 200;

/**
 * @template T
 * @param {PageContext} context
 * @param {Source<T>} source
 */
export function liveList(context, source) {
  const rows = new Rows(source.order);
  const message = h('p', { class: 'empty' }, 'Loading…');
  let batches = 1;

  async function read() {
    const asked = batches * BATCH;
    const reach = Math.max(asked, Math.min(rows.size + BATCH, MOST_UNASKED));
    const { items, hasMore } = await readPages(source, reach, batches, context.signal);
    const contents = [...source.render(items)];
    const length = Math.max(asked, contents.findLastIndex(([key]) => rows.has(key)) + 1);
    rows.show(new Map(contents.slice(0, length)));
    end.hidden = !hasMore && contents.length <= length;
    message.hidden = rows.size > 0;
    patch(message, end.hidden ? source.empty : 'Nothing so far.');
  }

  const refresh = watch(context, read, (error) => {
    // Rows that are shown stay, under the notice of a lost connection.
    message.hidden = rows.size > 0 && context.connection.state === 'lost';
    patch(message, explain(error));
  });
  const showMore = () => {
    batches = Math.max(batches, Math.ceil(rows.size / BATCH)) + 1;
    announce('Loading more');
    refresh();
  };
  const end = h('div', { class: 'list-end', hidden: true }, button(showMore, 'Show more'));
  return h('div', { class: 'card flush' }, rows.element, message, end);
}

/**
 * A search's pages may be empty and still go on, so their number is bounded too.
 *
 * @template T
 * @param {Source<T>} source
 * @param {number} wanted
 * @param {number} sparePages
 * @param {AbortSignal} signal
 */
async function readPages({ list }, wanted, sparePages, signal) {
  const items = [];
  let pagesLeft = Math.ceil(wanted / LARGEST_PAGE) + sparePages;
  for await (const page of list({ limit: Math.min(wanted, LARGEST_PAGE), signal }).pages()) {
    items.push(...page.items);
    if (items.length >= wanted || --pagesLeft === 0) {
      return {
        items: items.slice(0, wanted),
        hasMore: page.next !== null || items.length > wanted,
      };
    }
  }
  return { items, hasMore: false };
}
