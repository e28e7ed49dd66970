// Small parts that several views share.

import { toast } from './announce.js';
import { h, icon } from './dom.js';

/** @import { Child } from './dom.js' */
/** @typedef {'' | 'good' | 'warning' | 'danger'} Tone */

let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;

/**
 * @param {Tone} tone
 * @param {...Child} content
 */
export const badge = (tone, ...content) => h('span', { class: `badge ${tone}` }, ...content);

/**
 * @param {Tone} tone
 * @param {...Child} content
 */
export const notice = (tone, ...content) => h('p', { class: `notice ${tone}` }, ...content);

/** @param {string} text */
export const spoken = (text) => h('span', { class: 'spoken' }, text);

/**
 * @param {string} title
 * @param {...Child} content
 */
export function card(title, ...content) {
  return h('section', { class: 'card stack' }, h('h2', {}, title), ...content);
}

/**
 * @param {string} title
 * @param {string} lead
 */
export function heading(title, lead) {
  return h('div', { class: 'heading' }, h('h1', {}, title), h('p', { class: 'muted' }, lead));
}

/** @param {[string, Child][]} rows */
export function facts(rows, className = '') {
  const cells = rows.flatMap(([term, value]) => [h('dt', {}, term), h('dd', {}, value)]);
  return h('dl', { class: `facts ${className}` }, ...cells);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function labelled(label, control) {
  control.id = uniqueId();
  return h('div', { class: 'field' }, h('label', { for: control.id }, label), control);
}

/**
 * @param {Record<string, string>} choices Labels by value.
 * @param {string | null} [chosen]
 */
export function select(choices, chosen) {
  const options = Object.entries(choices).map(([value, label]) =>
    h('option', { value, selected: value === chosen }, label),
  );
  return h('select', {}, ...options);
}

/**
 * @param {() => unknown} onclick
 * @param {...Child} content
 */
export function button(onclick, ...content) {
  return h('button', { type: 'button', class: 'button', onclick }, ...content);
}

/**
 * @param {string} what
 * @param {() => string} text
 */
export function copyButton(what, text) {
  const copy = async () => {
    const isCopied = await navigator.clipboard.writeText(text()).then(
      () => true,
      () => copyBySelection(text()),
    );
    report(isCopied);
  };
  /** @param {boolean} isCopied */
  const report = (isCopied) => {
    toast(isCopied ? `Copied the ${what}` : 'The browser did not allow copying');
  };
  const onclick = () => {
    if (isSecureContext) void copy();
    else report(copyBySelection(text()));
  };
  return button(onclick, icon('copy'), `Copy ${what}`);
}

/**
 * A host on a local network is plain HTTP, where there is no clipboard API.
 *
 * @param {string} text
 */
function copyBySelection(text) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supply);
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', supply);
  return isCopied;
}

/**
 * @param {{ role: 'meter' | 'progressbar', label: string, value: number, max: number, text: string }} reading
 */
export function gauge({ role, label, value, max, text }) {
  return h('div', {
    class: value > max ? 'gauge danger' : 'gauge',
    role,
    'aria-label': label,
    'aria-valuemin': 0,
    'aria-valuemax': max,
    'aria-valuenow': Math.min(value, max),
    'aria-valuetext': text,
    '--share': max > 0 ? Math.min(value / max, 1) : 0,
  });
}

/**
 * Shows `items` a batch at a time, so that a huge list costs what is read of it.
 *
 * @template T
 * @param {Iterator<T>} items
 * @param {number} size
 * @param {(batch: T[], isFirst: boolean) => void} show
 * @returns The button for the next batch.
 */
export function inBatches(items, size, show) {
  let next = items.next();
  /** @param {boolean} isFirst */
  const showBatch = (isFirst) => {
    const batch = [];
    for (; !next.done && batch.length < size; next = items.next()) batch.push(next.value);
    show(batch, isFirst);
    more.hidden = next.done === true;
  };
  const more = button(() => {
    showBatch(false);
  }, 'Show more');
  showBatch(true);
  return more;
}
