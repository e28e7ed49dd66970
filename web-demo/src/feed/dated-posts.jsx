// A list of posts that the reader can narrow to some days, or take to a feed reader.

import { useState } from 'preact/hooks';
import { client } from '../host/live.js';
import { link, route } from '../routes.js';
import { Field } from '../ui/fields.jsx';
import { PostList } from './post.jsx';

/** @import { List, MemoClient, Post, TimedListOptions } from '#pkg/client.js' */

/**
 * @param {string} date As a date control gives it, in the reader's own time.
 * @param {number} daysLater
 */
function startOf(date, daysLater) {
  if (!date) return undefined;
  const start = new Date(`${date}T00:00`);
  return Math.max(0, start.setDate(start.getDate() + daysLater));
}

/** @param {{ from: (api: MemoClient, options: TimedListOptions) => List<Post>, empty: string }} props */
export function DatedPosts({ from, empty }) {
  const { page, query } = route.peek();
  const chosen = { from: query.get('from') ?? '', to: query.get('to') ?? '' };
  const [typed, setTyped] = useState(chosen);
  const range = { since: startOf(chosen.from, 0), until: startOf(chosen.to, 1) };
  const isNarrowed = Boolean(chosen.from || chosen.to);
  const linkTo = (/** @type {typeof chosen} */ dates) =>
    link(page, { ...Object.fromEntries(query), ...dates });
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    location.hash = linkTo(typed);
  };
  return (
    <>
      <div class="list-tools small">
        <details open={isNarrowed}>
          <summary>Dates</summary>
          <form class="row" onSubmit={onSubmit}>
            <Field
              label="From"
              type="date"
              max={typed.to || undefined}
              value={typed.from}
              onValue={(from) => setTyped({ ...typed, from })}
            />
            <Field
              label="To"
              type="date"
              value={typed.to}
              onValue={(to) => setTyped({ ...typed, to })}
            />
            <button class="button">Show</button>
            {isNarrowed && (
              <a class="button" href={linkTo({ from: '', to: '' })}>
                Any date
              </a>
            )}
          </form>
        </details>
        <a href={from(client.value, range).atomUrl}>Atom feed</a>
      </div>
      <PostList
        from={(api, options) => from(api, { ...options, ...range })}
        empty={isNarrowed ? 'No posts on these days.' : empty}
      />
    </>
  );
}
