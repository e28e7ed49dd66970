// What a form asks of the wallet, as data, so that the same order is quoted and then sent.

/** @import { ActionInput } from '#pkg/slim.js' */
/** @import { Cost, Payment } from '#pkg/wallet/types.js' */
/** @import { Wallet } from '../account/wallet.js' */

/**
 * @typedef {{ kind: 'publish', action: ActionInput, pay?: Payment[] }
 *   | { kind: 'tip', post: string, author: string, satoshis: number }
 *   | { kind: 'poll', question: string, options: string[], pollType: number }
 *   | { kind: 'withdraw', address: string }} Order
 */

/**
 * @param {ActionInput} action
 * @returns {Order}
 */
export const publishing = (action) => ({ kind: 'publish', action });

/**
 * @param {Wallet} wallet
 * @param {Order} order
 * @returns {Promise<Cost>}
 */
export function quote(wallet, order) {
  switch (order.kind) {
    case 'publish':
      return wallet.quote(order.action, { pay: order.pay });
    case 'tip':
      return wallet.quote(
        { action: 'like', post: order.post },
        { pay: [{ address: order.author, satoshis: order.satoshis }] },
      );
    case 'poll':
      return wallet.quotePoll(order.question, order.options);
    case 'withdraw':
      return wallet.quoteWithdrawal(order.address);
  }
}

/**
 * @param {Wallet} wallet
 * @param {Order} order
 * @param {number} maxFee
 * @returns {Promise<Cost & { txid: string, isRepeat?: boolean }>}
 */
export function carryOut(wallet, order, maxFee) {
  switch (order.kind) {
    case 'publish':
      return wallet.publish(order.action, { pay: order.pay, maxFee });
    case 'tip':
      return wallet.tip(order.post, order.satoshis, { maxFee });
    case 'poll':
      return wallet.poll(order.question, order.options, { pollType: order.pollType, maxFee });
    case 'withdraw':
      return wallet.withdraw(order.address, { maxFee });
  }
}
