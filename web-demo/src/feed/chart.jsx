// A bar for each day, or for each month where days would be too many.

import { useState } from 'preact/hooks';
import { number } from '../ui/format.js';

const DAY_MS = 86_400_000;
const MOST_DAYS = 120;
const DAYS = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeZone: 'UTC' });
const MONTHS = new Intl.DateTimeFormat('en', { year: 'numeric', month: 'short', timeZone: 'UTC' });

/** @param {{ title: string, values: Map<number, number>, first: number, last: number }} props Each day is its start, in UTC. */
export function Chart({ title, values, first, last }) {
  const isMonthly = (last - first) / DAY_MS >= MOST_DAYS;
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (let day = first; day <= last; day += DAY_MS) {
    const label = (isMonthly ? MONTHS : DAYS).format(day);
    sums.set(label, (sums.get(label) ?? 0) + (values.get(day) ?? 0));
  }
  const bars = [...sums];
  const highest = Math.max(...sums.values());
  const [pointed, setPointed] = useState(/** @type {number | null} */ (null));
  const [label, value = 0] = bars[pointed ?? bars.length - 1] ?? [];
  const caption = `${title} each ${isMonthly ? 'month' : 'day'}`;
  return (
    <figure class="chart">
      <figcaption class="row apart">
        <strong>{caption}</strong>
        <span class="muted small">
          {label}: <strong>{number(value)}</strong>
        </span>
      </figcaption>
      <p class="muted small" aria-hidden="true">
        {number(highest)}
      </p>
      <div class="bars" aria-hidden="true" onPointerLeave={() => setPointed(null)}>
        {bars.map(([label, value], index) => (
          <span
            key={label}
            style={{ '--share': value / (highest || 1) }}
            onPointerEnter={() => setPointed(index)}
          />
        ))}
      </div>
      <p class="row apart muted small" aria-hidden="true">
        <span>{bars[0]?.[0]}</span>
        <span>{bars.at(-1)?.[0]}</span>
      </p>
      <details class="small">
        <summary>As a table</summary>
        <table aria-label={caption}>
          <tbody>
            {bars.toReversed().map(([label, value]) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                <td>{number(value)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </details>
    </figure>
  );
}
