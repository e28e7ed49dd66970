// The wallet's coins. The host lists them, and each is believed only once its own transaction agrees.

/** @import { Coin } from "../client.js" */
/** @import { Host } from "./host.js" */
/** @import { Funds, Plan } from "./selection.js" */
/** @import { Input } from "./transaction.js" */
import { WalletError, hasCode } from './error.js';
import { SMALL_COIN, after, nameOf } from './selection.js';
import { slpNames } from './slp.js';
import { outputsOf, txidOf } from './transaction.js';

const PAGE = 1000;
const CHECKS_AT_ONCE = 4;
/** A host could otherwise have the whole balance paid to miners. */
const HIGHEST_FEE_RATE = 10;

export class Coins {
  #host;
  #owner;
  #feeRate;
  #leastFeeRate = 0;
  /** @type {Funds | null} As last listed, with the wallet's own transactions since. */
  #funds = null;
  /** Rises with each of those, so that a listing which overlaps one is not kept. */
  #version = 0;
  /** @type {Map<string, number | null>} By name, each checked coin's satoshis, or null if it may not be spent. */
  #checked = new Map();
  /** @type {string | undefined} */
  #lastTxid;

  /**
   * @param {Host} host
   * @param {Pick<Funds, "key" | "address">} owner
   * @param {number | undefined} feeRate
   */
  constructor(host, owner, feeRate) {
    this.#host = host;
    this.#owner = owner;
    this.#feeRate = feeRate;
  }

  /** All that can be spent, asked for anew. */
  async spendable() {
    const { coins } = await this.#list();
    const unknown = await this.#check(coins);
    return coins.filter((it) => !unknown.has(it) && this.#maySpend(it));
  }

  /**
   * Makes plans until one has only coins that prove to be spendable.
   * @template {{ inputs: Input[] }} Made
   * @param {(funds: Funds) => Made} make
   * @returns {Promise<Made>}
   */
  async plan(make) {
    if (this.#funds) {
      try {
        return await this.#planWith(this.#funds, make);
      } catch (error) {
        // Coins and fees may have changed since they were listed.
        if (!(error instanceof WalletError) || error.code === 'unavailable') throw error;
      }
    }
    return this.#planWith(await this.#list(), make);
  }

  /**
   * @param {Plan} plan
   * @param {string} txid
   */
  spent(plan, txid) {
    this.#version++;
    this.#lastTxid = txid;
    for (const input of plan.inputs) this.#checked.delete(nameOf(input));
    this.#funds &&= after(this.#funds, plan, txid);
    for (const coin of this.#funds?.coins ?? []) {
      if (coin.txid === txid) this.#checked.set(nameOf(coin), coin.satoshis);
    }
  }

  /** The next plan asks the host again. */
  forget() {
    this.#version++;
    this.#funds = null;
  }

  /**
   * @template {{ inputs: Input[] }} Made
   * @param {Funds} funds
   * @param {(funds: Funds) => Made} make
   */
  async #planWith(funds, make) {
    if (this.#feeRate === undefined && funds.feeRate > HIGHEST_FEE_RATE) {
      const message = `the host asks ${funds.feeRate} satoshis a byte: wait, use another host, or set feeRate`;
      throw new WalletError('feeTooHigh', message);
    }
    if (funds.feeRate < this.#leastFeeRate) {
      const message = `feeRate is ${funds.feeRate}, and the node takes no less than ${this.#leastFeeRate}: raise it, or leave it out`;
      throw new WalletError('invalidOption', message);
    }
    const isMaybeSpendable = (/** @type {Input} */ it) =>
      !this.#checked.has(nameOf(it)) || this.#maySpend(it);
    let [coins, withheld] = [funds.coins, 0];
    for (;;) {
      coins = coins.filter(isMaybeSpendable);
      const made = explainShortage(() => make({ ...funds, coins }), withheld);
      const unknown = await this.#check(made.inputs);
      if (unknown.size === 0 && made.inputs.every(isMaybeSpendable)) return made;
      withheld += unknown.size;
      coins = coins.filter((it) => !unknown.has(it));
    }
  }

  async #list() {
    const version = this.#version;
    /** @type {Map<string, Coin>} */
    const listed = new Map();
    /** @type {string | undefined} */
    let cursor;
    let feeRate = this.#feeRate;
    do {
      const { address } = this.#owner;
      const page = await this.#host.ask((client) =>
        client.coins(address, { limit: PAGE }).page(cursor),
      );
      for (const coin of page.items)
        if (!coin.token && coin.satoshis > SMALL_COIN) listed.set(nameOf(coin), coin);
      feeRate ??= page.feeRate ?? undefined;
      this.#leastFeeRate = page.feeRate ?? 0;
      cursor = page.next ?? undefined;
    } while (cursor);
    const rank = (/** @type {Coin} */ it) =>
      it.txid === this.#lastTxid ? Number.MAX_SAFE_INTEGER : it.satoshis;
    const coins = [...listed.values()].sort((a, b) => rank(b) - rank(a));
    const funds = { ...this.#owner, coins, feeRate: feeRate ?? 1 };
    if (version === this.#version) this.#funds = funds;
    return funds;
  }

  /** @param {Input} coin */
  #maySpend(coin) {
    return this.#checked.get(nameOf(coin)) === coin.satoshis;
  }

  /**
   * @param {(Input & { height?: number | null })[]} coins
   * @returns {Promise<Set<Input>>} Those whose transactions the host does not supply.
   */
  async #check(coins) {
    /** @type {Map<string, typeof coins>} */
    const byTxid = new Map();
    for (const coin of coins) {
      if (!this.#checked.has(nameOf(coin)))
        byTxid.set(coin.txid, [...(byTxid.get(coin.txid) ?? []), coin]);
    }
    /** @type {Set<Input>} */
    const unknown = new Set();
    const waiting = byTxid.entries();
    const work = async () => {
      for (const [txid, siblings] of waiting) {
        const height = siblings[0]?.height ?? null;
        const found = await this.#host.find((client) => client.rawTransaction(txid, { height }));
        const outputs =
          found && txidOf(found.hex) === txid ? outputsOf(found.hex.toLowerCase()) : null;
        for (const coin of siblings) {
          const output = outputs?.[coin.vout];
          // CashTokens would be in front of the script.
          const isPlain =
            output?.script === this.#owner.key.script &&
            !slpNames(outputs?.[0]?.script ?? '', coin.vout);
          if (outputs) this.#checked.set(nameOf(coin), isPlain ? output.satoshis : null);
          else unknown.add(coin);
        }
      }
    };
    await Promise.all(Array.from({ length: CHECKS_AT_ONCE }, work));
    return unknown;
  }
}

/**
 * @template Made
 * @param {() => Made} make
 * @param {number} withheld
 */
function explainShortage(make, withheld) {
  try {
    return make();
  } catch (error) {
    if (withheld > 0 && hasCode(error, 'insufficientFunds')) {
      error.message += `, or use another host: ${withheld} more of its coins cannot be checked for tokens here, as their transactions are pruned or hidden`;
    }
    throw error;
  }
}
