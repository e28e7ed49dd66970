// Sends one call's transactions at a time, and each of them at most once.

/** @import { Coins } from "./coins.js" */
/** @import { Host } from "./host.js" */
/** @import { Key } from "./keys.js" */
/** @import { Outbox, Signed } from "./outbox.js" */
/** @import { Funds, Plan } from "./selection.js" */
/** @import { Receipt } from "./types.js" */
import { WalletError, hasCode } from './error.js';
import { sleep } from './host.js';
import { sign, txidOf } from './transaction.js';

/**
 * `purpose` is the same whenever the same thing is asked for, whichever coins pay for it.
 * @typedef {(purpose: string, make: (funds: Funds) => Plan, setting?: string) => Promise<Receipt & { inputs: number }>} Send
 */

/** The node's reasons that other coins, or today's fee, may mend. */
const STALE = /missing.?inputs|mempool-conflict|inputs-spent|fee not met/i;
/** After each such refusal. Another device may be in the middle of many posts. */
const PAUSES_MS = [0, 50, 100, 200, 400, 800, 1600, 3200];
const RELISTING_MS = [20, 50, 100, 200];

export class Sender {
  #parts;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {WalletError | undefined} */
  #lastOutage;

  /** @param {{ key: Key, host: Host, coins: Coins, outbox: Outbox }} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /**
   * Runs `work` after all earlier calls.
   * @template Result
   * @param {(send: Send) => Promise<Result>} work
   * @returns {Promise<Result>}
   */
  enqueue(work) {
    const outageBefore = this.#lastOutage;
    const turn = this.#queue.then(async () => {
      // Otherwise a long queue would wait out the same outage once for each call.
      if (this.#lastOutage !== outageBefore) {
        const cause = this.#lastOutage;
        throw new WalletError(
          'unavailable',
          'this was not sent, as the host failed an earlier call; try again later',
          { cause },
        );
      }
      /** @type {string[]} */
      const purposes = [];
      try {
        const result = await work((purpose, make, setting) => {
          const numbered = `${purposes.length} ${purpose}`;
          purposes.push(numbered);
          return this.#send(numbered, make, setting);
        });
        // Only now, so that a poll which failed halfway goes on where it stopped.
        this.#parts.outbox.delete(purposes);
        return result;
      } catch (error) {
        if (hasCode(error, 'unavailable')) this.#lastOutage = error;
        throw error;
      }
    });
    this.#queue = turn.catch(() => undefined);
    return turn;
  }

  /** @type {Send} */
  async #send(purpose, make, setting) {
    const { coins, key, outbox } = this.#parts;
    for (const pauses = [...PAUSES_MS]; ;) {
      let [signed, plan] = [outbox.get(purpose), /** @type {Plan | undefined} */ (undefined)];
      if (!signed) {
        plan = await this.#plan(make, pauses.length < PAUSES_MS.length);
        const { inputs, outputs, fee, satoshis } = plan;
        signed = {
          hex: sign(key, inputs, outputs),
          inputs: inputs.length,
          fee,
          satoshis,
          time: Date.now(),
          setting,
        };
        outbox.set(purpose, signed);
      }
      const txid = txidOf(signed.hex);
      try {
        const visible = await this.#broadcast(signed, txid);
        if (plan) coins.spent(plan, txid);
        else coins.forget();
        const { fee, satoshis, inputs } = signed;
        return { txid, visible, isRepeat: !plan, fee, satoshis, inputs };
      } catch (cause) {
        coins.forget();
        if (hasCode(cause, 'unavailable')) {
          const message = `${cause.message}. It may have been sent: the same call again will not send it twice`;
          throw new WalletError(cause.code, message, { txid, cause });
        }
        if (!isVerdict(cause)) throw cause;
        outbox.delete([purpose]);
        const pause = STALE.test(cause.message) ? pauses.shift() : undefined;
        if (pause === undefined) {
          throw new WalletError(
            'rejected',
            `the node refused it, and nothing was spent: ${cause.message}`,
            { cause },
          );
        }
        await sleep(pause);
      }
    }
  }

  /**
   * While another device spends a coin, a listing may have neither that coin nor its change.
   * @param {(funds: Funds) => Plan} make
   * @param {boolean} isContested
   */
  async #plan(make, isContested) {
    for (const pause of isContested ? RELISTING_MS : []) {
      try {
        return await this.#parts.coins.plan(make);
      } catch (error) {
        if (!hasCode(error, 'insufficientFunds')) throw error;
        await sleep(pause);
      }
    }
    return this.#parts.coins.plan(make);
  }

  /**
   * @param {Signed} signed
   * @param {string} txid
   */
  async #broadcast({ hex }, txid) {
    const { host } = this.#parts;
    try {
      return (await host.ask((client) => client.broadcast(hex))).visible;
    } catch (error) {
      // A node says the same of a transaction that is mined, once its outputs are spent.
      const mayBeMined = isVerdict(error) && /missing.?inputs/i.test(error.message);
      if (mayBeMined && (await host.find((client) => client.transaction(txid)))) return true;
      throw error;
    }
  }
}

/**
 * Whether the node itself has refused. A proxy's refusal of a retry says nothing of the first try.
 * @param {unknown} error
 * @returns {error is WalletError}
 */
function isVerdict(error) {
  return (
    hasCode(error, 'rejected') && /** @type {{ status?: number }} */ (error.cause).status === 422
  );
}
