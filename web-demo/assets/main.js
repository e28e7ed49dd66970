// Starts the page, and shows the view that its address names.

import { composerView } from './composer/view.js';
import { Connection } from './feed/connection.js';
import { showConnection } from './feed/status.js';
import { feedView } from './feed/view.js';
import { inspectorView } from './inspector/view.js';
import { currentRoute } from './routes.js';
import { byId, fill, h } from './ui/dom.js';
import { explain } from './ui/format.js';
import { startTheme } from './ui/theme.js';
import { notice } from './ui/widgets.js';
import { init } from '../memo-decoder/slim.js';

/**
 * What a view is given. `signal` aborts when the reader leaves it.
 *
 * @typedef {import('./routes.js').Route & { connection: Connection, signal: AbortSignal }} PageContext
 */

const DECODER = new URL('../memo-decoder/generated/memo-decoder.wasm', import.meta.url);
const TOOLS = new Map([
  ['inspect', inspectorView],
  ['compose', composerView],
]);

const main = byId('view');
const connection = new Connection();
let leave = new AbortController();

async function showRoute() {
  leave.abort();
  leave = new AbortController();
  const context = { ...currentRoute(), connection, signal: leave.signal };
  const tool = TOOLS.get(context.page);
  markSection(tool ? context.page : 'feed');
  let view;
  try {
    if (tool) await init(DECODER);
    if (context.signal.aborted) return;
    view = (tool ?? feedView)(context);
  } catch (error) {
    view = h(
      'div',
      { class: 'stack' },
      h('h1', {}, 'This view did not load'),
      notice('danger', explain(error)),
    );
  }
  fill(main, view);
  const title = main.querySelector('h1')?.textContent;
  document.title = title ? `${title} · Memo Explorer` : 'Memo Explorer';
}

/** @param {string} section */
function markSection(section) {
  for (const anchor of byId('sections').querySelectorAll('a')) {
    anchor.ariaCurrent = anchor.dataset['section'] === section ? 'page' : null;
  }
}

async function navigate() {
  await showRoute();
  // A screen reader would otherwise not notice the new view.
  const heading = main.querySelector('h1');
  heading?.setAttribute('tabindex', '-1');
  heading?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

startTheme(byId('theme'));
showConnection(connection, byId('connection'), byId('api-docs'));
byId('skip').addEventListener('click', () => {
  main.focus();
});
addEventListener('hashchange', () => void navigate());
connection.addEventListener('moved', () => {
  if (!TOOLS.has(currentRoute().page)) void navigate();
});
await showRoute();
