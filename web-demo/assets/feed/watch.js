// Keeps a view current by reading it again. An event alone cannot say what a count has become,
// or which name comes back when a newer one is retracted.

/** @import { PageContext } from '../main.js' */

/** Between two reads, so that a burst of events costs one. */
const REST_MS = 400;
/** So that "3 min ago" stays true, and a read that failed is tried again. */
const IDLE_MS = 30_000;

/**
 * Runs `read` now and after each change, one run at a time, until the reader leaves.
 *
 * @param {PageContext} context
 * @param {() => Promise<void>} read
 * @param {(error: unknown) => void} onError
 * @returns {() => void} Asks for another run.
 */
export function watch({ connection, signal }, read, onError) {
  let [isBusy, isAsked, isStale] = [false, false, false];
  const isDue = () => isAsked || (isStale && !document.hidden && !connection.isPaused);

  async function run() {
    if (isBusy) return;
    isBusy = true;
    while (isDue() && !signal.aborted) {
      [isAsked, isStale] = [false, false];
      await read().catch(onError);
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    isBusy = false;
  }

  function request() {
    isAsked = true;
    void run();
  }

  function markStale() {
    isStale = true;
    void run();
  }

  const timer = setInterval(markStale, IDLE_MS);
  signal.addEventListener('abort', () => {
    clearInterval(timer);
  });
  connection.addEventListener('change', markStale, { signal });
  document.addEventListener('visibilitychange', markStale, { signal });
  request();
  return request;
}
