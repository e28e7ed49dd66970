// Holds what a host shows of a transaction to that transaction's proof.

/** @import { ActionEvent, Post } from "../client/types.js" */
/** @import { Action, NetworkOptions } from "../decoder/types.js" */
/** @import { Proof, Proven, VerifyOptions, Wanted } from "./types.js" */
import { parseAddress, toBytes, toHex } from '../slim.js';
import { verifyProof } from './proof.js';
import { refusal } from './refusal.js';

/** A host may cut a long text to this many characters. */
const EXCERPT = 256;
const POSTS = ['post', 'reply', 'repost', 'topicMessage', 'topicRepost', 'pollCreate'];

/** @typedef {Record<string, unknown>} Fields */
/** @typedef {{ txid: string, author: { address: string } | null, text: string | null, optionOf?: string }} Quote */

/**
 * Checks that a post has the author, text, topic, target and time that its proof shows. It also takes
 * an event's action, and a post's `parent` or `repostOf`. Names and counts are not covered.
 * @param {Post | ActionEvent | Quote} post
 * @param {Proof} proof
 * @param {VerifyOptions & { wanted?: Wanted | undefined }} [options]
 * @returns {Proven}
 */
export function verifyPost(post, proof, { wanted, ...options } = {}) {
  const proven = verifyProof(proof, options);
  const fault = faultOf(post, proven);
  if (fault) throw refusal('post', `the host shows ${fault}`);
  if (wanted && !isWanted(post, wanted, { network: options.network }))
    throw refusal('post', 'the host shows a post that was not asked for');
  return proven;
}

/**
 * @param {Post | ActionEvent | Quote} claim
 * @param {Wanted} wanted
 * @param {NetworkOptions} options
 */
function isWanted(claim, { txid, author, topic, repostOf }, options) {
  const post = /** @type {Post} */ (claim);
  const isSame = (/** @type {string | undefined} */ asked, /** @type {unknown} */ shown) =>
    asked === undefined || asked.trim().toLowerCase() === shown;
  return (
    isSame(txid, post.txid) &&
    isSame(repostOf, post.repostOf?.txid) &&
    (topic === undefined || fits(post.topic, topic)) &&
    isSame(author && parseAddress(author, options).address, post.author.address)
  );
}

/**
 * @param {Post | ActionEvent | Quote} post
 * @param {Proven} proven
 */
function faultOf(post, { txid, author, actions, mined }) {
  if (post.txid !== txid) return 'the proof of another transaction';
  if (!author || post.author?.address !== author) return 'an author who did not sign it';
  if (!('vout' in post)) {
    const isQuoted = (/** @type {Action} */ it) =>
      fits(post.text, textOf(it)) &&
      (it.action === 'pollOption'
        ? refers(post.optionOf ?? it.poll, it.poll)
        : POSTS.includes(it.action) && !post.optionOf);
    return actions.some(isQuoted) ? null : 'a text that was not signed';
  }
  const action = actions.find((it) => it.vout === post.vout && it.action === post.action);
  if (!action) return 'an action that was not signed';
  if (post.status !== 'pending' || post.height !== null) {
    if (!mined) return 'it as mined, and proves no block';
    if (post.time !== mined.time) return "another time than its block's";
  }
  return 'code' in post ? faultOfEvent(post, action) : faultOfPost(post, action);
}

/**
 * @param {Post} post
 * @param {Action & Fields} action
 */
function faultOfPost(post, action) {
  if (!POSTS.includes(action.action)) return 'another kind of action as a post';
  const [text, hex] = [textOf(action), action.textHex ?? action.questionHex];
  const isWhole = post.text === text && (post.textHex ?? hex) === hex;
  if (!(post.truncated ? fits(post.text, text) : isWhole)) return 'a text that was not signed';
  if (!fits(post.topic, action.topic ?? null)) return 'a topic that was not signed';
  if (!refers(post.parent?.txid, action.parent) || !refers(post.repostOf?.txid, action.post))
    return 'it under another post';
  const { pollType, optionCount, options = [] } = post.poll ?? {};
  const isSigned =
    Boolean(post.poll) === (action.action === 'pollCreate') &&
    pollType === action.pollType &&
    optionCount === action.optionCount &&
    new Set(options.map((it) => it.txid)).size === options.length;
  return isSigned ? null : 'a poll that was not signed';
}

/**
 * @param {ActionEvent & Fields} event
 * @param {Action & Fields} action
 */
function faultOfEvent(event, action) {
  const differs = (/** @type {string} */ name) =>
    JSON.stringify(sorted(event[name])) !== JSON.stringify(sorted(action[name]));
  const wrong = [...Object.keys(action), 'text', 'topic'].find(differs);
  if (wrong) return `a field ${wrong} that was not signed`;
  const target = action.parent ?? action.post ?? action.poll ?? action.target;
  return event.reference && !refers(event.reference, target) ? 'it under another post' : null;
}

/** @type {(value: unknown) => unknown} A sale's items, whatever the order of their keys. */
const sorted = (value) =>
  Array.isArray(value) ? value.map((/** @type {Fields} */ it) => Object.entries(it).sort()) : value;

/** @param {Fields} action */
const textOf = (action) => action.text ?? action.question;

/** @type {(shown: unknown, signed: unknown) => boolean} */
const fits = (shown, signed) =>
  shown === signed ||
  (typeof shown === 'string' &&
    typeof signed === 'string' &&
    signed.startsWith(shown) &&
    [...shown].length >= EXCERPT);

/** @type {(shown: unknown, signed: unknown) => boolean} The index corrects a txid in the wrong byte order. */
const refers = (shown, signed) =>
  shown === signed || (typeof signed === 'string' && shown === toHex(toBytes(signed).reverse()));
