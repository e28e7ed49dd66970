// Totals, a chart of them, and the top accounts.

import { useState } from 'preact/hooks';
import { useLive } from '../host/live.js';
import { Select } from '../ui/fields.jsx';
import { explain, number } from '../ui/format.js';
import { Card } from '../ui/widgets.jsx';
import { Chart } from './chart.jsx';
import { LiveList } from './live-list.jsx';
import { PersonRow } from './people.jsx';

/** @import { Counts, Stats } from '#pkg/client.js' */

const DAY_MS = 86_400_000;
/** @type {Record<keyof Counts, string>} */
const MEASURES = {
  actions: 'Actions',
  posts: 'Posts',
  replies: 'Replies',
  likes: 'Likes',
  follows: 'Follows',
  accounts: 'New accounts',
  tips: 'Satoshis tipped',
};
const SPANS = { 30: '30 days', 365: 'A year', Infinity: 'All time' };
const RANKINGS = { followers: 'Followers', tips: 'Tips', posts: 'Posts' };

export function Statistics() {
  const { value: stats, error } = useLive((api, signal) => api.stats({ signal }));
  const [by, setBy] = useState('followers');
  return (
    <>
      <h1 class="spoken">Statistics</h1>
      {stats?.days.length ? (
        <Activity {...stats} />
      ) : (
        <p class="card empty">
          {stats ? 'Nothing is mined yet.' : error ? explain(error) : 'Loading…'}
        </p>
      )}
      <div class="row apart">
        <h2>Top accounts</h2>
        <Select label="Ranked by" choices={RANKINGS} value={by} onValue={setBy} />
      </div>
      <LiveList
        key={by}
        from={(api, options) =>
          api.topAccounts({ ...options, by: /** @type {keyof typeof RANKINGS} */ (by) })
        }
        keyOf={(it) => it.address}
        order="ranked"
        empty="Nobody has any yet."
      >
        {(account) => <PersonRow account={account} />}
      </LiveList>
    </>
  );
}

/** @param {Stats} props */
function Activity({ totals, days }) {
  const [[chosen, setMeasure], [span, setSpan]] = [useState('actions'), useState('30')];
  const measure = /** @type {keyof Counts} */ (chosen);
  const [oldest = 0, last = 0] = [days[0]?.time, days.at(-1)?.time];
  const first = Math.max(Math.min(oldest, last - 29 * DAY_MS), last - (Number(span) - 1) * DAY_MS);
  return (
    <Card title="Mined so far">
      <dl class="totals">
        {Object.entries({ ...MEASURES, accounts: 'Accounts' }).map(([name, label]) => (
          <div key={name}>
            <dt class="muted small">{label}</dt>
            <dd>{number(totals[/** @type {keyof Counts} */ (name)])}</dd>
          </div>
        ))}
      </dl>
      <div class="row">
        <Select label="Chart" choices={MEASURES} value={measure} onValue={setMeasure} />
        <Select label="Over" choices={SPANS} value={span} onValue={setSpan} />
      </div>
      <Chart
        key={span}
        title={MEASURES[measure]}
        values={new Map(days.map((it) => [it.time, it[measure]]))}
        first={first}
        last={last}
      />
    </Card>
  );
}
