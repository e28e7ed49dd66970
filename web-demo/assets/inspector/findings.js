// The actions and errors that the decoder found.

import { h } from '../ui/dom.js';
import { explain, words } from '../ui/format.js';
import { userText } from '../ui/user-text.js';
import { badge, card, facts } from '../ui/widgets.js';
import { ACTION_NOTES } from '../vocabulary.js';
import { actionLayouts } from '../../memo-decoder/slim.js';

/** @import { DecodedScript } from '../../memo-decoder/slim.js' */

/** A miner can put thousands in one transaction. */
const MOST_SHOWN = 100;
const HEADING_FIELDS = ['vout', 'code', 'action'];

/** @param {DecodedScript} decoded */
export function findingCards({ actions, errors }) {
  const none = h(
    'p',
    { class: 'muted' },
    errors.length > 0
      ? 'None: every Memo output was rejected.'
      : 'Not Memo: no output starts with 6a 02 6d.',
  );
  return [
    card('Actions', actions.length === 0 && none, ...capped(actions, actionFinding)),
    errors.length > 0 && card('Errors', ...capped(errors, errorFinding)),
  ];
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} show
 */
function capped(items, show) {
  const rest = items.length - MOST_SHOWN;
  return [
    ...items.slice(0, MOST_SHOWN).map(show),
    rest > 0 && h('p', { class: 'muted' }, `${rest} more are in the JSON.`),
  ];
}

/** @param {DecodedScript['actions'][number]} action */
function actionFinding(action) {
  const layout = actionLayouts().find(({ code }) => code === action.code);
  const isText = (/** @type {string} */ name) =>
    layout?.fields.some((field) => field.name === name && /text$/i.test(field.kind));
  /** @type {[string, unknown][]} */
  const fields = Object.entries(action).filter(([name]) => !HEADING_FIELDS.includes(name));
  return h(
    'div',
    { class: 'finding stack tight' },
    title(words(action.action), badge('good', action.code), action.vout),
    h('p', { class: 'muted small' }, ACTION_NOTES[action.action]),
    facts(
      fields.map(([name, value]) => [
        words(name),
        isText(name) ? text(String(value)) : literal(value),
      ]),
    ),
  );
}

/** @param {DecodedScript['errors'][number]} rejection */
function errorFinding(rejection) {
  return h(
    'div',
    { class: 'finding stack tight' },
    title(
      words(rejection.error),
      rejection.code !== null && badge('danger', rejection.code),
      rejection.vout,
    ),
    h('p', {}, explain(rejection.message)),
    'pushes' in rejection && facts([['Pushes', literal(rejection.pushes)]]),
  );
}

/**
 * @param {string} name
 * @param {HTMLElement | false} code
 * @param {number} vout
 */
function title(name, code, vout) {
  return h(
    'div',
    { class: 'row apart' },
    h('div', { class: 'row' }, h('h3', {}, name), code),
    h('span', { class: 'muted small' }, `Output ${vout}`),
  );
}

/** @param {string} value */
function text(value) {
  return value ? userText(value) : h('span', { class: 'muted' }, '(empty)');
}

/** @param {unknown} value */
function literal(value) {
  return h('pre', {}, typeof value === 'string' ? value : JSON.stringify(value, null, 1));
}
