// The composer: an action's fields in, the script for a wallet out.

import { mapScript } from '../bytes/output.js';
import { byteMap } from '../bytes/view.js';
import { link, replaceRoute } from '../routes.js';
import { fill, h, icon, patch } from '../ui/dom.js';
import { count, explain, words } from '../ui/format.js';
import { card, copyButton, gauge, heading, labelled, notice, select } from '../ui/widgets.js';
import { ACTION_NOTES, NETWORKS, networkNamed } from '../vocabulary.js';
import { FieldControl } from './fields.js';
import {
  MemoError,
  actionLayouts,
  decodeScript,
  encodeAction,
  textBytesLeft,
  toHex,
} from '../../memo-decoder/slim.js';

/** @import { ActionLayout, Network } from '../../memo-decoder/slim.js' */
/** @import { PageContext } from '../main.js' */
/** @typedef {Parameters<typeof encodeAction>[0]} Draft */

/** What nodes relay. */
const SCRIPT_BYTES = 223;
const LIST = new Intl.ListFormat('en');

/** @type {Map<string, string>} What was typed, by field. It outlasts a visit to the inspector. */
const drafts = new Map();

/** @param {PageContext} context */
export function composerView({ query, connection }) {
  const layouts = actionLayouts();
  const choices = Object.fromEntries(
    layouts.map(({ action, code }) => [action, `${words(action)} (${code})`]),
  );
  const picker = select(
    choices,
    layouts.find(({ action }) => action === query.get('action'))?.action ?? 'post',
  );
  const network = select(NETWORKS, networkNamed(connection.status?.network));
  const networkField = labelled('Network of the address', network);
  const purpose = h('p', { class: 'muted small' });
  const inputs = h('div', { class: 'stack' });
  const budget = h('div', { class: 'budget stack tight' });
  const problem = h('div', { role: 'status' });
  const output = h('div', { class: 'stack' });

  function pick() {
    const layout = layouts[picker.selectedIndex];
    if (!layout) return;
    const fields = layout.fields.map((field) => new FieldControl(field, drafts.get(field.name)));
    const update = () => {
      compose(layout, fields);
    };
    purpose.textContent = ACTION_NOTES[layout.action] ?? '';
    networkField.hidden = !fields.some(({ kind }) => kind === 'address' || kind === 'items');
    fill(inputs, ...fields.map(({ element }) => element), networkField);
    inputs.oninput = update;
    replaceRoute(link('compose', { action: layout.action }));
    update();
  }

  /**
   * @param {ActionLayout} layout
   * @param {FieldControl[]} fields
   */
  function compose(layout, fields) {
    for (const { name, control } of fields) {
      drafts.set(name, control.value);
      control.removeAttribute('aria-invalid');
    }
    const missing = fields
      .filter(({ isMissing }) => isMissing)
      .map(({ name }) => words(name).toLowerCase());
    const waiting =
      missing.length > 0
        ? `Fill in the ${LIST.format(missing)} to get the script.`
        : 'There is no script until that is put right.';
    fill(output, card('Script', h('p', { class: 'empty' }, waiting)));
    try {
      const left = textBytesLeft(
        draft(
          layout,
          fields.filter(({ isText }) => isText),
        ),
      );
      budget.hidden = left === null;
      patch(budget, ...budgetGauge(layout.textLimit ?? 0, left ?? 0));
      if (missing.length === 0)
        fill(output, ...scriptCards(draft(layout, fields), networkNamed(network.value)));
      patch(problem);
    } catch (error) {
      const blamed = error instanceof MemoError ? error.field : undefined;
      fields.find(({ name }) => name === blamed)?.control.setAttribute('aria-invalid', 'true');
      patch(problem, notice('danger', explain(error)));
    }
  }

  picker.addEventListener('change', pick);
  pick();
  return h(
    'div',
    { class: 'stack' },
    heading(
      'Composer',
      'Build the output script of any action. Your wallet signs and sends it; this page holds no keys.',
    ),
    h(
      'div',
      { class: 'columns even' },
      h(
        'section',
        { class: 'card stack' },
        h('div', { class: 'field' }, labelled('Action', picker), purpose),
        inputs,
        h('div', {}, budget, problem),
      ),
      output,
    ),
  );
}

/**
 * @param {ActionLayout} layout
 * @param {FieldControl[]} fields
 */
function draft({ action }, fields) {
  return /** @type {Draft} */ ({
    action,
    ...Object.fromEntries(fields.map(({ name, value }) => [name, value])),
  });
}

/**
 * @param {number} limit
 * @param {number} left
 */
function budgetGauge(limit, left) {
  const text = left < 0 ? `${count(-left, 'byte')} over` : `${count(left, 'byte')} left`;
  return [
    h(
      'p',
      { class: 'row apart small' },
      h('strong', {}, text),
      h('span', { class: 'muted' }, `${limit - left} of ${limit} bytes of text`),
    ),
    gauge({ role: 'meter', label: 'Bytes of text', value: limit - left, max: limit, text }),
  ];
}

/**
 * @param {Draft} action
 * @param {Network} network
 */
function scriptCards(action, network) {
  const bytes = encodeAction(action, { network });
  const hex = toHex(bytes);
  const copy = copyButton('script', () => hex);
  copy.classList.add('primary');
  const options = network === 'mainnet' ? '' : `, { network: '${network}' }`;
  const code = `import { encodeAction } from 'memo-decoder';\n\nconst script = encodeAction(${JSON.stringify(action, null, 2)}${options});`;
  return [
    h(
      'section',
      { class: 'card stack' },
      h(
        'div',
        { class: 'row apart' },
        h('h2', {}, 'Script'),
        h(
          'span',
          { class: 'muted small' },
          `${bytes.length} of the ${SCRIPT_BYTES} bytes that nodes relay`,
        ),
      ),
      h('pre', { class: 'script source' }, hex),
      h(
        'div',
        { class: 'row' },
        copy,
        h(
          'a',
          { class: 'button', href: link('inspect', { network, hex }) },
          icon('bytes'),
          'Open in the inspector',
        ),
      ),
      byteMap(bytes, mapScript(bytes, { decoded: decodeScript(bytes, { network }), network })),
    ),
    card('The same in JavaScript', h('pre', { class: 'source' }, code)),
  ];
}
