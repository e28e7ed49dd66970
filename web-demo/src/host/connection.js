// The page's one link to a host: its status, and a stream that says when to read again.

import { batch, computed, effect, signal, untracked } from '@preact/signals';
import { ApiError, MemoClient } from '#pkg/client.js';
import { read, write } from '../ui/storage.js';

/** @import { ActionEvent, HostStatus, LiveEvent, LiveFeed } from '#pkg/client.js' */

/** Where the page itself came from, which is a host unless it is a plain file server. */
export const OWN_ORIGIN = new URL('.', location.href).href.replace(/\/$/, '');

const STATUS_INTERVAL_MS = 2000;
const STATUS_PATIENCE_MS = 10_000;

export const hostUrl = computed(() => read('memo-host') ?? OWN_ORIGIN);
/** The last that was heard. */
export const status = signal(/** @type {HostStatus | null} */ (null));
/** `absent`: a server answers, but it is no host. */
export const state = signal(
  /** @type {'connecting' | 'live' | 'lost' | 'absent'} */ ('connecting'),
);
export const network = computed(() => status.value?.network ?? null);
export const canPost = computed(() =>
  ['broadcast', 'coins'].every((it) => status.value?.capabilities?.includes(it)),
);
export const hasTokens = computed(() => status.value?.capabilities?.includes('tokens') ?? false);
export const isPaused = signal(false);
/** All that is pending, and what was mined while the stream was open. */
export const actions = signal(/** @type {readonly ActionEvent[]} */ ([]));

/**
 * It dispatches `change` when what the host serves may differ, `retracted` with an action that is
 * taken back, and `sent` after the user's own.
 */
export const changes = new EventTarget();
const changed = () => changes.dispatchEvent(new Event('change'));

/** @param {LiveEvent} event */
function onEvent({ name, data }) {
  if (name === 'retracted') changes.dispatchEvent(new CustomEvent(name, { detail: data }));
  changed();
}

/** @param {string} url */
export function moveTo(url) {
  write('memo-host', url === OWN_ORIGIN ? null : url);
}

export function togglePause() {
  isPaused.value = !isPaused.value;
  changed();
}

effect(() => {
  const [api, stop] = [new MemoClient(hostUrl.value), new AbortController()];
  [status.value, state.value, actions.value] = [null, 'connecting', []];
  untracked(() => void follow(api, stop.signal));
  return () => stop.abort();
});

/**
 * @param {MemoClient} api
 * @param {AbortSignal} signal
 */
async function follow(api, signal) {
  /** @type {LiveFeed | undefined} */
  let stream;
  let [answers, hasOpened] = [false, false];

  const review = () => {
    if (signal.aborted || (answers && document.hidden)) return;
    const isLive = answers && stream?.state === 'open';
    const isNew =
      answers && !hasOpened && stream?.state !== 'closed' && state.value === 'connecting';
    hasOpened ||= isLive;
    if (isLive && state.value !== 'live') changed();
    if (stream && isLive) actions.value = stream.actions;
    state.value = isLive ? 'live' : isNew ? 'connecting' : 'lost';
  };
  signal.addEventListener('abort', () => stream?.close());

  // A browser opens six connections to a host without HTTP/2, so hidden tabs give theirs up.
  const listenIfShown = () => {
    if (document.hidden) stream?.close();
    else if (answers && (!stream || stream.state === 'closed'))
      stream = api.live({}, { onChange: review, onEvent });
  };
  const onVisibility = () => {
    if (!document.hidden && state.value === 'live')
      [hasOpened, state.value] = [false, 'connecting'];
    listenIfShown();
  };
  document.addEventListener('visibilitychange', onVisibility, { signal });

  for (;;) {
    const heard = await askStatus(api);
    if (signal.aborted) return;
    if (heard === 'absent' && !status.value) {
      state.value = 'absent';
      return;
    }
    // The stream would otherwise sit out its own, longer, pause before it came back.
    if (!answers) stream?.close();
    answers = typeof heard === 'object';
    batch(() => {
      if (typeof heard === 'object') {
        // A host that is catching up, or that refuses the stream, still moves on.
        if (heard.hash !== status.value?.hash) changed();
        // A token transfer has no event.
        if (hasTokens.value && heard.mempool.pending !== status.value?.mempool.pending) changed();
        status.value = heard;
        listenIfShown();
      }
      review();
    });
    await new Promise((resolve) => setTimeout(resolve, STATUS_INTERVAL_MS));
  }
}

/**
 * @param {MemoClient} api
 * @returns {Promise<HostStatus | 'absent' | 'silent'>}
 */
async function askStatus(api) {
  try {
    const status = await api.status({ signal: AbortSignal.timeout(STATUS_PATIENCE_MS) });
    return 'nodeHeight' in /** @type {object} */ (status) ? status : 'absent';
  } catch (error) {
    // A proxy's 502 is a host that is down; a file server's 404, or its index page, is none.
    const isAnswer =
      error instanceof ApiError && error.code !== 'network' && (error.status ?? 0) < 500;
    return isAnswer ? 'absent' : 'silent';
  }
}
