// `MemoClient.actions`: the event stream, read at its caller's pace and resumed from a checkpoint.

/** @import { Checker } from "./checker.js" */
/** @import { Query } from "./http.js" */
/** @import { ActionOptions, ActionStep } from "./types.js" */
import { ApiError, isRefusal } from './http.js';
import { Progress } from './progress.js';
import {
  EventParser,
  abortIfSilent,
  actionOf,
  lostConnection,
  readerOf,
  retryDelay,
} from './sse.js';

/**
 * @typedef {object} Source
 * @property {(start: Query, signal: AbortSignal) => Promise<Response>} open
 * @property {(txids: string[], signal: AbortSignal) => Promise<Set<string> | null>} findGone
 * @property {Checker | undefined} checker
 */

/**
 * @param {Source} source
 * @param {ActionOptions} options
 * @returns {AsyncGenerator<ActionStep, void, undefined>}
 */
export async function* readActions(source, options) {
  const { depth = 'confirmed', checkpoint, fromHeight, signal, onRetry } = options;
  if (!['pending', 'confirmed', 'final'].includes(depth))
    throw new TypeError(`expected depth to be "pending", "confirmed" or "final", found "${depth}"`);
  const progress = new Progress(depth, checkpoint ?? undefined);
  let given = progress.checkpoint;
  for (let failures = 0; ; failures++) {
    signal?.throwIfAborted();
    const connection = new AbortController();
    const stop = () => connection.abort();
    signal?.addEventListener('abort', stop);
    try {
      for await (const step of listen(source, progress, fromHeight, connection)) {
        if (step.name === 'progress' && step.checkpoint === given) continue;
        [given, failures] = [step.checkpoint, 0];
        yield step;
        signal?.throwIfAborted();
      }
    } catch (thrown) {
      signal?.throwIfAborted();
      const error = lostConnection(connection.signal.reason ?? thrown);
      if (isRefusal(error)) throw inCallersWords(error);
      onRetry?.(error);
    } finally {
      signal?.removeEventListener('abort', stop);
      stop();
    }
    await pause(retryDelay(failures), signal);
  }
}

/**
 * One connection's steps.
 * @param {Source} source
 * @param {Progress} progress
 * @param {number | undefined} fromHeight
 * @param {AbortController} connection
 * @returns {AsyncGenerator<ActionStep, void, undefined>}
 */
async function* listen({ open, findGone, checker }, progress, fromHeight, connection) {
  const [{ signal }, parser] = [connection, new EventParser()];
  /** @type {<T>(work: Promise<T>) => Promise<T>} The caller's own time is no silence of the host's. */
  const timed = (work) => {
    const timer = abortIfSilent(connection);
    return work.finally(() => clearTimeout(timer));
  };
  progress.reconnect();
  const start = progress.id ? { lastEventId: progress.id, catchUp: 'all' } : { fromHeight };
  const reader = readerOf(await timed(open(start, signal)));
  for (let chunk; !(chunk = await timed(reader.read())).done;) {
    const events = parser.readAll(chunk.value);
    // So that the caller has a checkpoint before it acts.
    if (!progress.id && (progress.id = parser.firstId))
      yield { name: 'progress', checkpoint: progress.checkpoint };
    await timed(Promise.resolve(checker?.mark(events.flatMap(actionOf), 'events', signal)));
    for (const [event, id] of events) {
      // The checkpoint is still good, and the next connection starts from it.
      if (event.name === 'reset') throw new ApiError('unavailable', event.data.reason);
      const dropped = actionOf([event]).find((it) => checker?.keeps(it) === false);
      if (dropped?.proof?.status === 'unavailable')
        throw new ApiError('unavailable', `${dropped.txid} has no proof: ${dropped.proof.reason}`);
      if (!dropped) yield* progress.take(event, id);
    }
    yield* progress.settleDoubts((txids) => findGone(txids, signal));
    if (progress.id) yield { name: 'progress', checkpoint: progress.checkpoint };
  }
  throw new ApiError('network', 'the host ended the stream');
}

/** @param {ApiError} error */
function inCallersWords(error) {
  if (error.parameter !== 'lastEventId') return error;
  const message = error.message.replace(/^(lastEventId|Last-Event-ID)/, 'checkpoint');
  return new ApiError(error.code, message, { status: 400, parameter: 'checkpoint' });
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal | undefined} signal Ends it early.
 */
function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve(null);
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener('abort', end);
  });
}
