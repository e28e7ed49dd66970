// The order of a list's rows, in which a post settles or vanishes where it stands.

/**
 * Mining reorders posts within their block, which `newest` and `tree` hide from the reader.
 *
 * @typedef {'newest' | 'tree' | 'ranked'} Order
 */

/**
 * @template T
 * @typedef {{ key: string, item: T, motion: '' | 'arriving' | 'leaving' }} Row
 */

/**
 * A row that has gone stays for one more turn, so that it can fade.
 *
 * @template T
 * @param {Row<T>[]} before
 * @param {Map<string, T>} items By key, in the host's order.
 * @param {Order} order
 * @returns {Row<T>[]}
 */
export function arrange(before, items, order) {
  if (order === 'ranked') return [...items].map(([key, item]) => ({ key, item, motion: '' }));
  const rows = before
    .filter(({ motion }) => motion !== 'leaving')
    .map(
      (row) =>
        /** @type {Row<T>} */ (
          items.has(row.key) ? { ...row, item: items.get(row.key) } : { ...row, motion: 'leaving' }
        ),
    );
  const motion = rows.length > 0 ? 'arriving' : '';
  let knownAhead = rows.filter(({ key }) => items.has(key)).length;
  let at = -1;
  for (const [key, item] of items) {
    const known = rows.findIndex((row) => row.key === key);
    if (known >= 0) {
      knownAhead--;
      at = known;
    } else {
      at = order === 'newest' && at >= 0 && knownAhead === 0 ? rows.length : at + 1;
      rows.splice(at, 0, { key, item, motion });
    }
  }
  return rows;
}
