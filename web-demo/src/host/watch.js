// Keeps something current by reading it again. An event alone cannot say what a count has become,
// or which name comes back when a newer one is retracted.

import { changes, isPaused } from './connection.js';

/** Between two reads, so that a burst of events costs one. */
const REST_MS = 400;
/** So that "3 min ago" stays true, and a read that failed is tried again. */
const IDLE_MS = 30_000;

/**
 * Runs `read` now and after each change, one run at a time, until `signal` aborts.
 *
 * @param {() => Promise<unknown>} read It must not throw.
 * @param {AbortSignal} signal
 * @returns {() => void} Asks for another run.
 */
export function watch(read, signal) {
  let [isBusy, isAsked, isStale] = [false, false, false];
  let wake = () => {};
  const isDue = () => isAsked || (isStale && !document.hidden && !isPaused.peek());

  async function run() {
    if (isBusy) return;
    isBusy = true;
    while (isDue() && !signal.aborted) {
      [isAsked, isStale] = [false, false];
      await read();
      if (!isAsked)
        await new Promise((resolve) => setTimeout((wake = () => resolve(null)), REST_MS));
    }
    isBusy = false;
  }

  function request() {
    isAsked = true;
    wake();
    void run();
  }

  function markStale() {
    isStale = true;
    void run();
  }

  const timer = setInterval(markStale, IDLE_MS);
  signal.addEventListener('abort', () => clearInterval(timer));
  changes.addEventListener('change', markStale, { signal });
  changes.addEventListener('sent', request, { signal });
  document.addEventListener('visibilitychange', markStale, { signal });
  request();
  return request;
}
