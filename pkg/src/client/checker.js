// The client's `verify` option: fetches the proofs of some posts together, and marks each post.

/** @import { verifyPost } from "../verify/post.js" */
/** @import * as Api from "./types.js" */

const TXIDS_PER_REQUEST = 300;
const NETWORKS = /** @type {const} */ ({ bchtest: 'testnet', bchreg: 'regtest' });

/** @typedef {Api.Post | Api.ActionEvent} Claim */
/** @typedef {(txids: string[], signal: AbortSignal | undefined) => Promise<Api.Proofs>} FetchProofs */

export class Checker {
  #fetchProofs;
  #loadVerifier;
  #options;

  /**
   * @param {FetchProofs} fetchProofs
   * @param {() => Promise<{ verifyPost: typeof verifyPost }>} loadVerifier
   * @param {Pick<Api.ClientOptions, "verify" | "network" | "minDifficulty">} options
   */
  constructor(fetchProofs, loadVerifier, options) {
    this.#fetchProofs = fetchProofs;
    this.#loadVerifier = loadVerifier;
    this.#options = options;
  }

  /** @param {Claim} claim One that has been marked. */
  keeps(claim) {
    return this.#options.verify !== 'drop' || claim.verified;
  }

  /**
   * Sets `proof` and `verified` on each.
   * @param {Claim[]} claims
   * @param {"posts" | "events"} kind
   * @param {AbortSignal} [signal]
   */
  async mark(claims, kind, signal) {
    if (claims.length === 0) return;
    const txids = new Set(claims.flatMap((it) => partsOf(it).map(([, part]) => part.txid)));
    const [{ verifyPost }, proofs] = await Promise.all([
      this.#loadVerifier(),
      this.#gather(
        [...txids].filter((it) => /^[0-9a-f]{64}$/.test(it)),
        signal,
      ),
    ]);
    for (const claim of claims) {
      // The shape chooses the check, so the host must not choose the shape.
      const isShaped = (/** @type {Claim} */ it, isEvent = false) =>
        'vout' in it && 'code' in it === isEvent;
      const item = 'item' in claim ? claim.item : undefined;
      const isSound =
        isShaped(claim, kind === 'events') &&
        (!item || (isShaped(item) && item.txid === claim.txid));
      /** @type {Api.Finding} */
      const proof = isSound
        ? this.#check(claim, proofs, verifyPost)
        : { status: 'invalid', reason: 'the host shows a malformed post', mined: null };
      for (const marked of item ? [claim, item] : [claim])
        Object.assign(marked, { proof, verified: proof.status === 'valid' });
    }
  }

  /**
   * @param {string[]} txids
   * @param {AbortSignal | undefined} signal
   */
  async #gather(txids, signal) {
    /** @type {Map<string, Api.Proof | Api.Proofs["problems"][number]>} */
    const found = new Map();
    for (let at = 0; at < txids.length; at += TXIDS_PER_REQUEST) {
      const reply = await this.#fetchProofs(txids.slice(at, at + TXIDS_PER_REQUEST), signal);
      for (const it of [...reply.items, ...reply.problems]) found.set(it.txid, it);
    }
    return found;
  }

  /**
   * @param {Claim} claim
   * @param {Map<string, Api.Proof | { detail: string }>} proofs
   * @param {typeof verifyPost} verify
   * @returns {Api.Finding}
   */
  #check(claim, proofs, verify) {
    const prefix = /** @type {keyof typeof NETWORKS} */ (
      String(claim.author?.address).split(':')[0]
    );
    const {
      minDifficulty,
      network = Object.hasOwn(NETWORKS, prefix) ? NETWORKS[prefix] : 'mainnet',
    } = this.#options;
    /** @type {Api.Finding} */
    let finding = { status: 'valid', reason: null, mined: null };
    for (const [name, part] of partsOf(claim)) {
      const proof = proofs.get(part.txid) ?? { detail: 'the host gave no proof' };
      if (!('transaction' in proof)) {
        finding = { status: 'unavailable', reason: name + proof.detail, mined: null };
        continue;
      }
      try {
        const { mined, actions } = verify(part, proof, { network, minDifficulty });
        if (part === claim) finding.mined = mined;
        const isOwn = (/** @type {(typeof actions)[number]} */ it) =>
          it.action === 'pollOption' &&
          [it.poll, it.poll.match(/../g)?.reverse().join('')].includes(claim.txid);
        if (name === OPTION && !actions.some(isOwn))
          return { status: 'invalid', reason: `${name}it is not this poll's`, mined: null };
      } catch (error) {
        const { code, message } = /** @type {Error & { code?: string }} */ (error);
        if (code === 'invalidOption') throw error;
        return { status: 'invalid', reason: name + message, mined: null };
      }
    }
    return finding;
  }
}

const [QUOTE, OPTION] = ['the post that it quotes: ', 'an option: '];

/**
 * All that is shown as a part of it, each with how a reason begins.
 * @param {Claim} claim
 * @returns {[string, Parameters<typeof verifyPost>[0]][]}
 */
function partsOf(claim) {
  const isEvent = 'code' in claim;
  const post = isEvent ? claim.item : claim;
  /** @type {ReturnType<typeof partsOf>} */
  const parts = [['', claim]];
  if (!post) return parts;
  if (isEvent) parts.push(['', post]);
  for (const quote of [post.parent, post.repostOf]) {
    if (quote && (quote.author || quote.text !== null))
      parts.push([QUOTE, { txid: quote.txid, author: quote.author, text: quote.text }]);
  }
  for (const { txid, text } of post.poll?.options ?? [])
    parts.push([OPTION, { txid, text, author: post.author }]);
  return parts;
}
