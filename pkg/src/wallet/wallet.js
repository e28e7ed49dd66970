/** @import { ActionInput, Network } from "../slim.js" */
/** @import { Key } from "./keys.js" */
/** @import { Funds, Plan } from "./selection.js" */
/** @import { Send } from "./sender.js" */
/** @import { Output } from "./transaction.js" */
/** @import { Cost, PublishOptions, Receipt, SendOptions, WalletOptions } from "./types.js" */
import { addressFromScript, decodeTransaction } from '../slim.js';
import { Coins } from './coins.js';
import { WalletError, hasCode } from './error.js';
import { Host } from './host.js';
import { keyFromMnemonic, keyFromWif, newMnemonic, parseMnemonic, toWif } from './keys.js';
import { Outbox } from './outbox.js';
import {
  NO_TXID,
  checkOptions,
  feeLimit,
  outputsFor,
  payeeScript,
  pollOutputs,
  settingOf,
} from './requests.js';
import { MOST_INPUTS, after, fund, sweep, total } from './selection.js';
import { Sender } from './sender.js';

/** One account. Calls may be made at once: they are sent in their order. */
export class Wallet {
  #key;
  #mnemonic;
  #host;
  #coins;
  #sender;

  /**
   * A new account. Keep its `mnemonic`: nothing else can bring it back.
   * @param {WalletOptions} options
   * @returns {Promise<Wallet>}
   */
  static create(options) {
    return Wallet.fromMnemonic(newMnemonic(), options);
  }

  /**
   * @param {string | readonly string[]} words
   * @param {WalletOptions} options
   * @returns {Promise<Wallet>}
   */
  static async fromMnemonic(words, options) {
    checkOptions(options);
    const mnemonic = parseMnemonic(words);
    return Wallet.#open(await keyFromMnemonic(mnemonic, options), mnemonic, options);
  }

  /**
   * @param {string} wif
   * @param {WalletOptions} options
   * @returns {Promise<Wallet>}
   */
  static async fromWif(wif, options) {
    checkOptions(options);
    return Wallet.#open(keyFromWif(wif), null, options);
  }

  /**
   * @param {Key} key
   * @param {string | null} mnemonic
   * @param {WalletOptions} options
   */
  static async #open(key, mnemonic, options) {
    const host = new Host(options);
    const network = options.network ?? (await host.ask((client) => client.status())).network;
    if (!network)
      throw new WalletError(
        'unavailable',
        'the host has not reached its node yet; try again later',
      );
    return new Wallet({ key, mnemonic, host, network }, options);
  }

  /**
   * @private
   * @param {{ key: Key, mnemonic: string | null, host: Host, network: Network }} parts
   * @param {WalletOptions} options
   */
  constructor({ key, mnemonic, host, network }, { feeRate, storage }) {
    /** @readonly */
    this.address = /** @type {string} */ (addressFromScript(key.script, { network }));
    /** @readonly */
    this.network = network;
    this.#key = key;
    this.#mnemonic = mnemonic;
    this.#host = host;
    this.#coins = new Coins(host, { key, address: this.address }, feeRate);
    this.#sender = new Sender({
      key,
      host,
      coins: this.#coins,
      outbox: new Outbox(this.address, storage),
    });
  }

  /** Its seed phrase, or null if it came from a WIF. */
  get mnemonic() {
    return this.#mnemonic;
  }

  /** Its private key. */
  get wif() {
    return toWif(this.#key, this.network === 'mainnet');
  }

  /**
   * The satoshis that it can spend, pending ones included. Coins that may hold a token do not count.
   * @returns {Promise<number>}
   */
  async balance() {
    return total(await this.#coins.spendable());
  }

  /**
   * Sends an action, and any payments with it.
   * @param {ActionInput} action
   * @param {PublishOptions} [options]
   * @returns {Promise<Receipt>}
   */
  async publish(action, options = {}) {
    const [outputs, checkFee] = [
      outputsFor(action, options, this.network),
      feeLimit(options, ['pay']),
    ];
    const setting = settingOf(action, this.network);
    return this.#sender.enqueue((send) => sendOutputs(send, outputs, checkFee, setting));
  }

  /**
   * Likes a post, and pays its author.
   * @param {string} post
   * @param {number} satoshis
   * @param {SendOptions} [options]
   * @returns {Promise<Receipt>}
   */
  async tip(post, satoshis, options = {}) {
    const checkFee = feeLimit(options);
    const paying = (/** @type {string} */ address) =>
      outputsFor({ action: 'like', post }, { pay: [{ address, satoshis }] }, this.network);
    // So that bad arguments are refused before anything is asked.
    paying(this.address);
    return this.#sender.enqueue(async (send) =>
      sendOutputs(send, paying(await this.#authorOf(post)), checkFee),
    );
  }

  /**
   * Pays an account, with a note that is public.
   * @param {string} address
   * @param {number} satoshis
   * @param {string} [text]
   * @param {SendOptions} [options]
   * @returns {Promise<Receipt>}
   */
  async send(address, satoshis, text = '', options = {}) {
    feeLimit(options);
    return this.publish(
      { action: 'send', address, text },
      { ...options, pay: [{ address, satoshis }] },
    );
  }

  /**
   * Sends a poll and then each option. Nothing is sent unless all are valid and can be paid for.
   * @param {string} question
   * @param {readonly string[]} options
   * @param {SendOptions & { pollType?: number }} [settings] Type 1, the default, allows one choice and 2 several.
   * @returns {Promise<Receipt & { options: string[] }>} With the options' txids, which votes name.
   */
  async poll(question, options, settings = {}) {
    const checkFee = feeLimit(settings, ['pollType']);
    const outputsWith = (/** @type {string} */ txid) =>
      pollOutputs({ question, options, pollType: settings.pollType }, this.network, txid);
    const drafts = outputsWith(NO_TXID);
    return this.#sender.enqueue(async (send) => {
      // The drafts are in its purpose, so that a poll with other options is not taken for a retry.
      const created = await send(JSON.stringify(drafts), (funds) => {
        const { plans } = fundInTurn(funds, drafts);
        checkFee(sum(plans).fee);
        return /** @type {Plan} */ (plans[0]);
      });
      const receipts = [];
      for (const outputs of outputsWith(created.txid).slice(1))
        receipts.push(await sendOutputs(send, outputs));
      const { fee } = sum([created, ...receipts]);
      return { ...receiptOf(created), fee, options: receipts.map(({ txid }) => txid) };
    });
  }

  /**
   * Pays all that it can spend to an address. Coins that may hold a token stay.
   * @param {string} address
   * @param {SendOptions} [options]
   * @returns {Promise<Cost & { txid: string, txids: string[] }>} Over 500 coins take several transactions.
   */
  async withdraw(address, options = {}) {
    const [script, checkFee] = [payeeScript(address, this.network), feeLimit(options)];
    return this.#sender.enqueue(async (send) => {
      this.#coins.forget();
      const next = () =>
        send(`all to ${script}`, (funds) => within(checkFee, sweep(funds, script)));
      const first = await next();
      const receipts = [first];
      try {
        // Coins may have come since a repeat was signed.
        for (let last = first; last.inputs === MOST_INPUTS || last.isRepeat;)
          receipts.push((last = await next()));
      } catch (error) {
        if (!hasCode(error, 'insufficientFunds')) throw error;
      }
      return { ...sum(receipts), txid: first.txid, txids: receipts.map(({ txid }) => txid) };
    });
  }

  /**
   * What `publish` would cost now. It throws what `publish` would, and sends nothing.
   * @param {ActionInput} action
   * @param {PublishOptions} [options]
   * @returns {Promise<Cost>}
   */
  async quote(action, options = {}) {
    return this.#quote([outputsFor(action, options, this.network)]);
  }

  /**
   * What `poll` would cost now.
   * @param {string} question
   * @param {readonly string[]} options
   * @returns {Promise<Cost>}
   */
  async quotePoll(question, options) {
    return this.#quote(pollOutputs({ question, options }, this.network));
  }

  /**
   * What `withdraw` would pay now, and its fee.
   * @param {string} address
   * @returns {Promise<Cost>}
   */
  async quoteWithdrawal(address) {
    const script = payeeScript(address, this.network);
    const { plans } = await this.#coins.plan((funds) => {
      const plans = [];
      for (let at = 0; at === 0 || at < funds.coins.length; at += MOST_INPUTS) {
        try {
          plans.push(sweep({ ...funds, coins: funds.coins.slice(at) }, script));
        } catch (error) {
          if (at === 0) throw error;
        }
      }
      return { plans, inputs: funds.coins };
    });
    return sum(plans);
  }

  /** @param {Output[][]} transactions */
  async #quote(transactions) {
    return sum((await this.#coins.plan((funds) => fundInTurn(funds, transactions))).plans);
  }

  /**
   * From the post's own bytes, so that a host cannot have the tip paid to itself.
   * @param {string} post
   */
  async #authorOf(post) {
    const found = await this.#host.ask((client) => client.transaction(post));
    const { txid, signer } = decodeTransaction(found.raw, { network: this.network });
    if (txid === post.trim().toLowerCase() && signer && signer === found.signer) return signer;
    throw new WalletError(
      'notFound',
      "the post's own bytes do not show its author: like it with `pay` instead",
    );
  }
}

/**
 * @param {Send} send
 * @param {Output[]} outputs
 * @param {(fee: number) => void} checkFee
 * @param {string} [setting]
 */
async function sendOutputs(send, outputs, checkFee = () => {}, setting) {
  return receiptOf(
    await send(JSON.stringify(outputs), (funds) => within(checkFee, fund(funds, outputs)), setting),
  );
}

/**
 * @param {(fee: number) => void} checkFee
 * @param {Plan} plan
 */
function within(checkFee, plan) {
  checkFee(plan.fee);
  return plan;
}

/** @param {Receipt} sent */
function receiptOf({ txid, visible, isRepeat, fee, satoshis }) {
  return { txid, visible, isRepeat, fee, satoshis };
}

/**
 * Plans transactions that follow one another. `inputs` are those that exist already.
 * @param {Funds} funds
 * @param {Output[][]} transactions
 */
function fundInTurn(funds, transactions) {
  const plans = transactions.map((outputs) => {
    const plan = fund(funds, outputs);
    funds = after(funds, plan, NO_TXID);
    return plan;
  });
  return {
    plans,
    inputs: plans.flatMap(({ inputs }) => inputs).filter(({ txid }) => txid !== NO_TXID),
  };
}

/** @param {Cost[]} costs */
function sum(costs) {
  return { fee: costs.reduce((all, { fee }) => all + fee, 0), satoshis: total(costs) };
}
