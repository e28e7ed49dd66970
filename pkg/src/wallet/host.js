// The wallet's requests, which are tried again while that may help.

/** @import { WalletOptions } from "./types.js" */
import { ApiError, MemoClient } from '../client.js';
import { WalletError } from './error.js';

const DEFAULT_TIMEOUT_MS = 15_000;
/** After each failure of the network, the host or its node. */
const PAUSES_MS = [200, 800];
const BUSY_PAUSE_MS = 1000;
/** A node's first scan for an address takes a minute or so on mainnet. */
const BUSY_TRIES = 120;

/** @type {(milliseconds: number) => Promise<void>} */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Host {
  #client;

  /** @param {WalletOptions} options */
  constructor({ host, fetch = globalThis.fetch, timeout = DEFAULT_TIMEOUT_MS }) {
    try {
      this.#client = new MemoClient(host, {
        fetch: (url, init) =>
          fetch(url, { ...init, signal: AbortSignal.timeout(Math.ceil(timeout)) }),
      });
    } catch (cause) {
      throw new WalletError('invalidOption', 'host must be a URL, such as http://127.0.0.1:5021', {
        cause,
      });
    }
  }

  /**
   * @template Reply
   * @param {(client: MemoClient) => Promise<Reply>} request
   * @returns {Promise<Reply>}
   */
  async ask(request) {
    const pauses = [...PAUSES_MS];
    for (let busy = 0; ;) {
      try {
        return await request(this.#client);
      } catch (cause) {
        const error = translate(cause);
        const isBusy = cause instanceof ApiError && cause.status === 429 && ++busy < BUSY_TRIES;
        const pause = isBusy ? BUSY_PAUSE_MS : error.code === 'unavailable' && pauses.shift();
        if (!pause) throw error;
        await sleep(pause);
      }
    }
  }

  /**
   * Like `ask`, but null for what the host does not have.
   * @template Reply
   * @param {(client: MemoClient) => Promise<Reply>} request
   */
  find(request) {
    return this.ask(request).catch((/** @type {WalletError} */ error) => {
      if (error.code === 'notFound') return null;
      throw error;
    });
  }
}

/** @param {unknown} cause */
function translate(cause) {
  const isLate = /** @type {{ cause?: Error }} */ (cause).cause?.name === 'TimeoutError';
  if (isLate || !(cause instanceof ApiError)) {
    const reason = isLate ? 'the host did not answer in time' : String(cause);
    return new WalletError('unavailable', `${reason}; try again later`, { cause });
  }
  const { code, message, problem, status } = cause;
  if (problem === 'disabled' || status === 405)
    return new WalletError('disabled', message, { cause });
  if (code === 'notFound') return new WalletError(code, message, { cause });
  if (code === 'badRequest') return new WalletError('rejected', message, { cause });
  return new WalletError('unavailable', `${message}; try again later`, { cause });
}
