// The page at /graphql: an editor, its results, and the schema's reference.

import { signal } from '@preact/signals';
import { render } from 'preact';
import { EXAMPLES } from './examples.js';
import { indented, post, subscribe } from './requests.js';
import { Reference, loadSchema } from './schema.jsx';

const KEPT_MESSAGES = 50;
/** A browser takes seconds to lay out more. */
const SHOWN_CHARACTERS = 300_000;

const query = signal(Object.values(EXAMPLES)[0] ?? '');
const variables = signal('');
/** Newest first. */
const results = signal(/** @type {string[]} */ ([]));
const status = signal('');
const running = signal(/** @type {AbortController | null} */ (null));

/** @param {string} json */
function show(json) {
  const rest = json.length - SHOWN_CHARACTERS;
  const text = rest > 0 ? `${json.slice(0, -rest)}\n… and ${rest} more characters` : indented(json);
  results.value = [text, ...results.value].slice(0, KEPT_MESSAGES);
}

function readVariables() {
  try {
    return JSON.parse(variables.value.trim() || '{}');
  } catch (cause) {
    throw new Error(`the variables are not JSON: ${cause}`, { cause });
  }
}

async function run() {
  running.value?.abort();
  const [own, started] = [new AbortController(), performance.now()];
  const isSubscription = /^\s*subscription\b/m.test(query.value);
  running.value = own;
  results.value = [];
  status.value = isSubscription ? 'Listening…' : 'Running…';
  let outcome;
  try {
    const params = { query: query.value, variables: readVariables() };
    if (isSubscription) await subscribe(params, show, own.signal);
    else show(await post(params, own.signal));
    outcome = isSubscription
      ? 'Ended'
      : `Answered in ${Math.round(performance.now() - started)} ms`;
  } catch (error) {
    outcome = `Failed: ${error instanceof Error ? error.message : error}`;
  }
  if (running.value !== own) return;
  status.value = own.signal.aborted ? 'Stopped' : outcome;
  running.value = null;
}

/** @param {{ label: string, rows: number, text: import('@preact/signals').Signal<string> }} props */
function Editor({ label, rows, text }) {
  return (
    <div class="field">
      <label for={label}>{label}</label>
      <textarea
        id={label}
        rows={rows}
        value={text}
        spellcheck={false}
        autocapitalize="off"
        onInput={(event) => (text.value = event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run()}
      />
    </div>
  );
}

function Explorer() {
  return (
    <>
      <header class="bar">
        <div class="bar-content">
          <a class="brand" href="./">
            <img src="assets/logo.svg" width="26" height="26" alt="" />
            Memo
          </a>
          <h1>GraphQL</h1>
        </div>
      </header>
      <main class="explorer">
        <section class="card" aria-label="Request">
          <div class="buttons" role="group" aria-label="Examples">
            {Object.entries(EXAMPLES).map(([name, text]) => (
              <button class="button chip" onClick={() => (query.value = text)}>
                {name}
              </button>
            ))}
          </div>
          <Editor label="Query" rows={18} text={query} />
          <Editor label="Variables" rows={3} text={variables} />
          <div class="buttons">
            <button class="button primary" onClick={run}>
              Run
            </button>
            <button class="button" hidden={!running.value} onClick={() => running.value?.abort()}>
              Stop
            </button>
            <span class="muted small">or Ctrl+Enter</span>
          </div>
        </section>
        <section class="card" aria-label="Result">
          <h2>Result</h2>
          <p class="muted small" role="status">
            {status.value || 'Run a query to see its result here.'}
          </p>
          <div class="scrolling" tabIndex={0}>
            {results.value.map((text) => (
              <pre class="user-text">{text}</pre>
            ))}
          </div>
        </section>
        <Reference />
      </main>
    </>
  );
}

document.body.replaceChildren();
render(<Explorer />, document.body);
loadSchema();
