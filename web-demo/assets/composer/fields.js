// A control for each kind of field that an action can have.

import { h } from '../ui/dom.js';
import { words } from '../ui/format.js';
import { labelled, uniqueId } from '../ui/widgets.js';
import { FIELD_NOTES } from '../vocabulary.js';

/** @import { ActionLayout } from '../../memo-decoder/slim.js' */
/** @typedef {ActionLayout['fields'][number]} FieldLayout */

/** @type {Record<string, string>} */
const STARTING_VALUES = {
  pollType: '1',
  optionCount: '2',
  tokenVout: '0',
  items: '[{ "type": 3, "amount": "1000" }]',
  signatures: '[{ "signature": "", "pubkey": null }]',
};
const PARAGRAPHS = ['text', 'question'];
const EXACT = { class: 'mono', spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off' };

export class FieldControl {
  /**
   * @param {FieldLayout} layout
   * @param {string | undefined} draft What was typed under this name for another action.
   */
  constructor({ name, kind }, draft) {
    this.name = name;
    this.kind = kind;
    this.isText = kind === 'text' || kind === 'nonEmptyText' || kind === 'optionalText';
    this.isRequired = kind !== 'text' && kind !== 'optionalText';
    this.control = control({ name, kind });
    this.control.value = draft ?? STARTING_VALUES[name] ?? '';
    this.control.required = this.isRequired;

    const asJson = (kind === 'items' || kind === 'signatures') && ' As JSON.';
    const hint = h('p', { class: 'muted small', id: uniqueId() }, FIELD_NOTES[name], asJson);
    this.control.setAttribute('aria-describedby', hint.id);
    this.element = labelled(words(name) + (this.isRequired ? '' : ' (optional)'), this.control);
    this.element.append(hint);
  }

  get isMissing() {
    return this.isRequired && this.control.value === '';
  }

  /** @returns {unknown} The encoder is the judge of it. */
  get value() {
    const { value } = this.control;
    if (this.isText) return value;
    if (this.kind === 'byte' || this.kind === 'vout') return Number(value);
    if (this.kind !== 'items' && this.kind !== 'signatures') return value.trim();
    try {
      return JSON.parse(value);
    } catch (cause) {
      throw new SyntaxError(`${this.name} is not valid JSON`, { cause });
    }
  }
}

/** @param {FieldLayout} layout */
function control({ name, kind }) {
  switch (kind) {
    case 'nonEmptyText':
    case 'text':
    case 'optionalText':
      return PARAGRAPHS.includes(name)
        ? h('textarea', { rows: 4, dir: 'auto' })
        : h('input', { dir: 'auto', autocomplete: 'off' });
    case 'wireTxid':
    case 'displayTxid':
      return h('input', { ...EXACT, placeholder: '64 hex digits' });
    case 'address':
      return h('input', { ...EXACT, placeholder: 'CashAddr or legacy' });
    case 'byte':
    case 'vout':
      return h('input', { type: 'number', min: 0, max: kind === 'byte' ? 0xff : 0xffff });
    case 'items':
    case 'signatures':
      return h('textarea', { ...EXACT, rows: 5 });
  }
}
