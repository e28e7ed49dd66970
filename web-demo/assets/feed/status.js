// How the host is doing: in the bar, above the posts, and beside them.

import { h, patch } from '../ui/dom.js';
import { count, explain, number } from '../ui/format.js';
import { badge, facts, gauge, notice } from '../ui/widgets.js';
import { NETWORKS, networkNamed } from '../vocabulary.js';

/** @import { PageContext } from '../main.js' */
/** @import { Tone } from '../ui/widgets.js' */
/** @import { Connection } from './connection.js' */

/** @type {Record<string, [Tone, string]>} */
const LABELS = {
  connecting: ['', 'Connecting'],
  lost: ['danger', 'Offline'],
  absent: ['', 'No host'],
  paused: ['', 'Paused'],
  ok: ['good', 'Live'],
  starting: ['warning', 'Starting'],
  catchingUp: ['warning', 'Syncing'],
  nodeUnreachable: ['danger', 'No node'],
};

/** @param {Connection} connection */
function connectionLabel({ state, status, isPaused }) {
  if (state === 'lost' || !status) return state;
  if (status.status !== 'ok') return status.status;
  if (state !== 'live') return state;
  return isPaused ? 'paused' : 'ok';
}

/**
 * @param {Connection} connection
 * @param {HTMLElement} indicator
 * @param {HTMLElement} apiLink
 */
export function showConnection(connection, indicator, apiLink) {
  const update = () => {
    const [tone, label] = LABELS[connectionLabel(connection)] ?? ['danger', 'Stuck'];
    const pill = badge(tone, label);
    pill.classList.add('connection');
    patch(indicator, pill);
    apiLink.hidden = !connection.status;
    apiLink.setAttribute('href', `${connection.url}/v1/docs`);
  };
  connection.addEventListener('status', update);
  update();
}

/**
 * Runs `update` now, and whenever the status may have changed.
 *
 * @param {PageContext} context
 * @param {() => void} update
 */
export function onStatus({ connection, signal }, update) {
  connection.addEventListener('status', update, { signal });
  update();
}

/** @param {PageContext} context */
export function problemBanner(context) {
  const banner = h('div', { class: 'trouble' });
  onStatus(context, () => {
    const content = describeProblem(context.connection);
    banner.hidden = !content;
    patch(banner, content);
  });
  return banner;
}

/** @param {Connection} connection */
function describeProblem({ state, status, url }) {
  if (status && status.status !== 'ok' && state !== 'lost') {
    const { height, nodeHeight, startHeight } = status;
    if (status.status !== 'catchingUp' || nodeHeight === null) {
      return notice('warning', `The feed may be behind. ${explain(status.reason)}`);
    }
    const before = (startHeight ?? 0) - 1;
    const [value, max] = [(height ?? before) - before, nodeHeight - before];
    const text = `${number(value)} of ${count(max, 'block')}`;
    return h(
      'div',
      { class: 'card stack tight' },
      h(
        'p',
        { class: 'row apart' },
        h('strong', {}, 'The host is catching up with the chain'),
        h('span', { class: 'muted' }, text),
      ),
      gauge({
        role: 'progressbar',
        label: 'Blocks indexed',
        value: Math.min(value, max),
        max,
        text,
      }),
    );
  }
  if (state !== 'lost') return null;
  return status
    ? notice(
        'danger',
        'The connection to the host is lost, so this may be out of date. Trying again…',
      )
    : notice('danger', `${url} does not answer. Trying again…`);
}

/** @param {PageContext} context */
export function hostFigures(context) {
  const figures = h('div');
  onStatus(context, () => {
    const { status } = context.connection;
    const known = (/** @type {number | null} */ height) =>
      height === null ? 'None yet' : number(height);
    figures.hidden = !status;
    patch(
      figures,
      status &&
        facts(
          [
            ['Network', status.network ? NETWORKS[networkNamed(status.network)] : 'Unknown'],
            ['Indexed block', known(status.height)],
            ['Node’s block', known(status.nodeHeight)],
            ['Final block', known(status.finalHeight)],
            ['Pending transactions', number(status.mempool.pending)],
            ['Plugin', `${status.plugin.name} ${status.plugin.version}`],
          ],
          'figures',
        ),
    );
  });
  return figures;
}
