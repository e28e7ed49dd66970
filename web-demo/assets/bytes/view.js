// The coloured map: a list box whose options are fields, with a note on the chosen one.

import { fill, h } from '../ui/dom.js';
import { count, number } from '../ui/format.js';
import { inBatches, uniqueId } from '../ui/widgets.js';
import { toHex } from './reader.js';

/** @import { Field, Kind, Section } from './reader.js' */

const SECTIONS_AT_ONCE = 40;
const BYTES_OF_A_FIELD = 256;
const CHARACTERS_OF_A_VALUE = 300;

/** @type {Record<Kind, string>} */
const LEGEND = {
  code: 'Memo code',
  text: 'Text',
  reference: 'Reference',
  account: 'Account',
  signature: 'Signature',
  number: 'Number',
  opcode: 'Opcode',
  data: 'Data',
  framing: 'Framing',
  fault: 'Fault',
};

/**
 * @param {Uint8Array} bytes
 * @param {Iterator<Section>} sections
 */
export function byteMap(bytes, sections) {
  /** @type {Map<HTMLElement, Field>} */
  const fields = new Map();
  /** @type {HTMLElement | undefined} */
  let chosen;
  const legend = h('ul', { class: 'legend', 'aria-hidden': 'true' });
  const note = h('div', { class: 'byte-note', id: uniqueId(), role: 'note', tabindex: 0 });
  const list = h('div', { role: 'listbox', 'aria-label': 'Fields, in the order of their bytes' });

  /** @param {EventTarget | null | undefined} option */
  const choose = (option) => {
    const field = option instanceof HTMLElement && fields.get(option);
    if (!field || option === chosen) return;
    if (chosen) mark(chosen, null);
    mark(option, note.id);
    chosen = option;
    note.dataset['kind'] = field.kind;
    fill(note, ...explanation(field));
  };

  const more = inBatches(sections, SECTIONS_AT_ONCE, (batch, isFirst) => {
    const known = fields.size;
    for (const { title, fields: members } of batch) {
      const options = members.map((field) => {
        const option = fieldOption(bytes, field);
        fields.set(option, field);
        return option;
      });
      list.append(group(title, options));
    }
    fill(legend, ...legendEntries(new Set([...fields.values()].map(({ kind }) => kind))));
    const added = [...fields.keys()].slice(known);
    if (isFirst) choose(added.find((option) => fields.get(option)?.kind === 'code') ?? added[0]);
    else added[0]?.focus();
  });

  // Not `pointerover`, which also fires when the keyboard scrolls the page under a resting mouse.
  for (const type of ['pointermove', 'focusin']) {
    list.addEventListener(type, ({ target }) => {
      choose(target);
    });
  }
  list.addEventListener('keydown', (event) => {
    const target = destination([...fields.keys()], event);
    if (!target) return;
    event.preventDefault();
    target.focus();
  });
  return h('div', { class: 'byte-map stack tight' }, legend, h('div', {}, list, more, note));
}

/**
 * @param {HTMLElement[]} options
 * @param {KeyboardEvent} event
 */
function destination(options, { key, target, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey) return undefined;
  const at = options.findIndex((option) => option === target);
  /** @type {Record<string, number>} */
  const moves = {
    ArrowLeft: at - 1,
    ArrowUp: at - 1,
    ArrowRight: at + 1,
    ArrowDown: at + 1,
    Home: 0,
    End: options.length - 1,
  };
  return options[moves[key] ?? -1];
}

/**
 * @param {HTMLElement} option
 * @param {string | null} noteId Null if it is not the chosen one.
 */
function mark(option, noteId) {
  option.tabIndex = noteId ? 0 : -1;
  option.setAttribute('aria-selected', String(noteId !== null));
  if (noteId) option.setAttribute('aria-describedby', noteId);
  else option.removeAttribute('aria-describedby');
}

/**
 * @param {string} title
 * @param {HTMLElement[]} options
 */
function group(title, options) {
  return h(
    'div',
    { class: 'byte-section', role: 'group', 'aria-label': title },
    h('span', { class: 'byte-section-title', 'aria-hidden': 'true' }, title),
    h('div', { class: 'byte-run' }, ...options.flatMap((option) => [option, ' '])),
  );
}

/**
 * @param {Uint8Array} bytes
 * @param {Field} field
 */
function fieldOption(bytes, { kind, label, start, end }) {
  const shownEnd = Math.min(end, start + BYTES_OF_A_FIELD);
  const rest = shownEnd < end ? ` … ${number(end - shownEnd)} more` : '';
  const text = toHex(bytes.subarray(start, shownEnd), ' ') + rest;
  const option = h(
    'span',
    { class: 'byte-field', role: 'option', 'data-kind': kind, 'aria-label': `${label}: ${text}` },
    text,
  );
  mark(option, null);
  return option;
}

/** @param {Set<string>} kinds */
function legendEntries(kinds) {
  return Object.entries(LEGEND)
    .filter(([kind]) => kinds.has(kind))
    .map(([kind, name]) => h('li', { 'data-kind': kind }, name));
}

/** @param {Field} field */
function explanation({ label, value, note, start, end }) {
  const place = `${count(end - start, 'byte')} at offset ${number(start)}`;
  return [
    h(
      'p',
      { class: 'row apart' },
      h('strong', {}, label),
      h('span', { class: 'muted small' }, place),
    ),
    value && h('p', { class: 'user-text mono' }, value.slice(0, CHARACTERS_OF_A_VALUE)),
    h('p', { class: 'muted' }, note),
  ];
}
