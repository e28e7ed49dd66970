// A list whose rows keep their element, so that a post settles or vanishes where it stands.

import { h, patch } from '../ui/dom.js';

/**
 * Mining reorders posts within their block, which `newest` and `tree` hide from the reader.
 *
 * @typedef {'newest' | 'tree' | 'ranked'} Order
 */

export class Rows {
  element = h('ol', { class: 'list' });
  /** @type {Map<string, HTMLLIElement>} */
  #rows = new Map();
  #order;

  /** @param {Order} order */
  constructor(order) {
    this.#order = order;
  }

  get size() {
    return this.#rows.size;
  }

  /** @param {string} key */
  has(key) {
    return this.#rows.has(key);
  }

  /** @param {Map<string, HTMLElement>} contents By key, in the host's order. */
  show(contents) {
    const isFirst = this.size === 0;
    for (const [key, row] of this.#rows) {
      if (contents.has(key)) continue;
      this.#rows.delete(key);
      void dismiss(row);
    }

    let knownAhead = this.size;
    /** @type {HTMLLIElement | undefined} */
    let previous;
    for (const [key, content] of contents) {
      const known = this.#rows.get(key);
      const row = known ?? h('li', { class: !isFirst && 'arriving' });
      this.#rows.set(key, row);
      patch(row, content);
      if (known) knownAhead--;
      if (!known && this.#order === 'newest' && previous && knownAhead === 0)
        this.element.append(row);
      else if (!known || this.#order === 'ranked') this.#place(row, previous);
      previous = row;
    }
  }

  /**
   * @param {HTMLLIElement} row
   * @param {HTMLLIElement | undefined} previous
   */
  #place(row, previous) {
    let next = previous ? previous.nextElementSibling : this.element.firstElementChild;
    while (this.#order === 'ranked' && next?.classList.contains('leaving'))
      next = next.nextElementSibling;
    if (next !== row) this.element.insertBefore(row, next);
  }
}

/** @param {HTMLLIElement} row */
async function dismiss(row) {
  if (row.contains(document.activeElement)) row.closest('main')?.focus({ preventScroll: true });
  row.className = 'leaving';
  row.inert = true;
  await Promise.allSettled(row.getAnimations().map((animation) => animation.finished));
  row.remove();
}
