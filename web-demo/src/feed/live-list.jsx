// One of the host's lists, kept current, with more of it on request.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { state } from '../host/connection.js';
import { useLive } from '../host/live.js';
import { route } from '../routes.js';
import { announce } from '../ui/announce.js';
import { explain } from '../ui/format.js';
import { Button } from '../ui/widgets.jsx';
import { arrange } from './rows.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { List, MemoClient } from '#pkg/client.js' */
/** @import { Order, Row } from './rows.js' */

/**
 * @template T
 * @typedef {(api: MemoClient, options: { limit: number, signal: AbortSignal }) => List<T>} Source
 */

const BATCH = 20;
const LARGEST_PAGE = 100;
/** Arrivals lengthen a list up to this; then its oldest rows go. */
const MOST_UNASKED = 200;
/** As the animation in feed.css. */
const FADE_MS = 500;

/**
 * @template T
 * @param {object} props
 * @param {Source<T> | Source<T>[]} props.from Several are merged by `compare`.
 * @param {(a: T, b: T) => number} [props.compare]
 * @param {(item: NoInfer<T>) => string} props.keyOf
 * @param {Order} props.order
 * @param {Children} props.empty
 * @param {(item: T, all: T[]) => Children} props.children
 */
export function LiveList({ from, compare = () => 0, keyOf, order, empty, children }) {
  const { place } = route.peek();
  const { value, error, refresh } = useLive(
    /** @param {{ rows: Row<T>[], hasMore: boolean } | undefined} last */
    async (api, signal, last) => {
      const [before, asked] = [last?.rows ?? [], place.batches * BATCH];
      const reach = Math.max(asked, Math.min(before.length + BATCH, MOST_UNASKED));
      const options = { limit: Math.min(reach, LARGEST_PAGE), signal };
      const sources = Array.isArray(from) ? from : [from];
      const parts = await Promise.all(
        sources.map((source) => readPages(source(api, options), reach, place.batches)),
      );
      const items = [
        ...new Map(
          parts
            .flatMap((it) => it.items)
            .sort(compare)
            .map((it) => [keyOf(it), it]),
        ),
      ];
      const known = new Set(before.map(({ key }) => key));
      const length = Math.max(
        asked,
        items.slice(0, reach).findLastIndex(([key]) => known.has(key)) + 1,
      );
      const hasMore = items.length > length || parts.some((it) => it.hasMore);
      return { rows: arrange(before, new Map(items.slice(0, length)), order), hasMore };
    },
  );
  const rows = value?.rows ?? [];
  const items = rows.filter(({ motion }) => motion !== 'leaving').map(({ item }) => item);
  const showMore = () => {
    place.batches = Math.max(place.batches, Math.ceil(items.length / BATCH)) + 1;
    announce('Loading more');
    refresh();
  };
  const nothing = !value ? 'Loading…' : value.hasMore ? 'Nothing so far.' : empty;
  // Rows that are shown stay, under the notice of a lost connection.
  const isExplained = items.length > 0 && state.value === 'lost';
  const message = error && !isExplained ? explain(error) : items.length === 0 && nothing;
  return (
    <div class="card flush">
      <ol class="list">
        {rows.map(({ key, item, motion }) => (
          <ListRow key={key} motion={motion}>
            {children(item, items)}
          </ListRow>
        ))}
      </ol>
      {message && <p class="empty">{message}</p>}
      {value?.hasMore && (
        <div class="list-end">
          <Button onClick={showMore}>Show more</Button>
        </div>
      )}
    </div>
  );
}

/** @param {{ motion: Row<unknown>['motion'], children: Children }} props */
function ListRow({ motion, children }) {
  const row = useRef(/** @type {HTMLLIElement | null} */ (null));
  const [hasFaded, setFaded] = useState(false);
  const isLeaving = motion === 'leaving';
  useLayoutEffect(() => {
    setFaded(false);
    if (!isLeaving) return undefined;
    if (row.current?.contains(document.activeElement))
      row.current.closest('main')?.focus({ preventScroll: true });
    const timer = setTimeout(() => setFaded(true), FADE_MS);
    return () => clearTimeout(timer);
  }, [isLeaving]);
  return hasFaded ? null : (
    <li ref={row} class={motion} inert={isLeaving}>
      {children}
    </li>
  );
}

/**
 * A search's pages may be empty and still go on, so their number is bounded too.
 *
 * @template T
 * @param {List<T>} list
 * @param {number} wanted
 * @param {number} sparePages
 */
async function readPages(list, wanted, sparePages) {
  const items = [];
  let pagesLeft = Math.ceil(wanted / LARGEST_PAGE) + sparePages;
  for await (const page of list.pages()) {
    items.push(...page.items);
    if (items.length >= wanted || --pagesLeft === 0) return { items, hasMore: page.next !== null };
  }
  return { items, hasMore: false };
}
