// A control for each kind of field that an action can have.

import { EXACT, Field } from '../ui/fields.jsx';
import { words } from '../ui/format.js';
import { FIELD_NOTES } from '../vocabulary.js';

/** @typedef {import('#pkg/slim.js').ActionLayout['fields'][number]} FieldLayout */

export const STARTING_VALUES = {
  pollType: '1',
  optionCount: '2',
  tokenVout: '0',
  items: '[{ "type": 3, "amount": "1000" }]',
  signatures: '[{ "signature": "", "pubkey": null }]',
};
const PARAGRAPHS = ['text', 'question'];

/** @param {FieldLayout} field */
export const isText = ({ kind }) =>
  kind === 'text' || kind === 'nonEmptyText' || kind === 'optionalText';
/** @param {FieldLayout} field */
export const isRequired = ({ kind }) => kind !== 'text' && kind !== 'optionalText';
/** @param {FieldLayout} field */
const isJson = ({ kind }) => kind === 'items' || kind === 'signatures';

/**
 * @param {FieldLayout} field
 * @param {string} typed
 * @returns {unknown} The encoder is the judge of it.
 */
export function valueOf(field, typed) {
  if (isText(field)) return typed;
  if (field.kind === 'byte' || field.kind === 'vout') return Number(typed);
  if (!isJson(field)) return typed.trim();
  try {
    return JSON.parse(typed);
  } catch (cause) {
    throw new SyntaxError(`${field.name} is not valid JSON`, { cause });
  }
}

/** @param {{ field: FieldLayout, isWrong: boolean, value: string, onValue: (value: string) => void }} props */
export function ActionField({ field, isWrong, ...binding }) {
  return (
    <Field
      label={words(field.name) + (isRequired(field) ? '' : ' (optional)')}
      hint={`${FIELD_NOTES[field.name]}${isJson(field) ? ' As JSON.' : ''}`}
      required={isRequired(field)}
      aria-invalid={isWrong || undefined}
      {...control(field)}
      {...binding}
    />
  );
}

/** @param {FieldLayout} field */
function control({ name, kind }) {
  switch (kind) {
    case 'nonEmptyText':
    case 'text':
    case 'optionalText':
      return PARAGRAPHS.includes(name)
        ? { rows: 4, dir: 'auto' }
        : { dir: 'auto', autocomplete: 'off' };
    case 'wireTxid':
    case 'displayTxid':
      return { ...EXACT, placeholder: '64 hex digits' };
    case 'address':
      return { ...EXACT, placeholder: 'CashAddr or legacy' };
    case 'byte':
    case 'vout':
      return { type: 'number', min: 0, max: kind === 'byte' ? 0xff : 0xffff };
    case 'items':
    case 'signatures':
      return { ...EXACT, rows: 5 };
  }
}
