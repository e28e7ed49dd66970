// The client's `verify` option: fetches the proofs of some posts together, and marks each post.

/** @import { verifyPost } from "../verify/post.js" */
/** @import { Wanted } from "../verify/types.js" */
/** @import * as Api from "./types.js" */

const TXIDS_PER_REQUEST = 300;
const BUSY_RETRIES = 4;
const BUSY_WAIT_MS = 1000;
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
   * @param {Pick<Api.ClientOptions, "verify" | "network" | "minDifficulty"> & { isLocal?: boolean }} options
   *   Only a host on this machine may tell its network, since a test chain's blocks cost nothing.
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
   * @param {Wanted} [wanted] What the request asked for.
   */
  async mark(claims, kind, signal, wanted) {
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
        ? this.#check(claim, proofs, verifyPost, wanted)
        : invalid('the host shows a malformed post');
      for (const marked of item ? [claim, item] : [claim])
        Object.assign(marked, { proof, verified: proof.status === 'valid' });
    }
  }

  /**
   * Marks a post's ancestors, of which only an unbroken line of parents is proven.
   * @param {Api.Post} post
   * @param {Api.Post[]} ancestors Furthest first, and marked already.
   */
  trace(post, ancestors) {
    let child = post;
    for (const it of [...ancestors].reverse()) {
      if (it.verified && !(child.verified && child.parent?.txid === it.txid)) {
        it.verified = false;
        it.proof = { status: 'unavailable', reason: 'no proven reply leads to it', mined: null };
      }
      child = it;
    }
  }

  /**
   * @param {string[]} txids
   * @param {AbortSignal | undefined} signal
   */
  async #gather(txids, signal) {
    /** @type {Map<string, Api.Proof | Api.Proofs["problems"][number]>} */
    const found = new Map();
    for (let retries = 0; txids.length > 0 && retries <= BUSY_RETRIES; retries++) {
      if (retries > 0) await new Promise((resolve) => setTimeout(resolve, BUSY_WAIT_MS));
      for (let at = 0; at < txids.length; at += TXIDS_PER_REQUEST) {
        const reply = await this.#fetchProofs(txids.slice(at, at + TXIDS_PER_REQUEST), signal);
        for (const it of [...reply.items, ...reply.problems]) found.set(it.txid, it);
      }
      txids = txids.filter((txid) => {
        const it = found.get(txid);
        return it && 'code' in it && it.code === 'busy';
      });
    }
    return found;
  }

  /**
   * @param {Claim} claim
   * @param {Map<string, Api.Proof | { detail: string }>} proofs
   * @param {typeof verifyPost} verify
   * @param {Wanted} [wanted]
   * @returns {Api.Finding}
   */
  #check(claim, proofs, verify, wanted) {
    const prefix = /** @type {keyof typeof NETWORKS} */ (
      String(claim.author?.address).split(':')[0]
    );
    const shown = Object.hasOwn(NETWORKS, prefix) ? NETWORKS[prefix] : 'mainnet';
    const { minDifficulty, isLocal, network = isLocal ? shown : 'mainnet' } = this.#options;
    if (!this.#options.network && network !== shown)
      return invalid(`the host shows an address of ${shown}: set network if you expect that`);
    /** @type {Api.Finding} */
    let finding = { status: 'valid', reason: null, mined: null };
    for (const [name, part] of partsOf(claim)) {
      const proof = proofs.get(part.txid) ?? { detail: 'the host gave no proof' };
      if (!('transaction' in proof)) {
        finding = { status: 'unavailable', reason: name + proof.detail, mined: null };
        continue;
      }
      try {
        const options = { network, minDifficulty, wanted: part === claim ? wanted : undefined };
        const { mined } = verify(part, proof, options);
        if (part === claim) finding.mined = mined;
      } catch (error) {
        const { code, message } = /** @type {Error & { code?: string }} */ (error);
        if (code === 'invalidOption') throw error;
        return invalid(name + message);
      }
    }
    return finding;
  }
}

/** @type {(reason: string) => Api.Finding} */
const invalid = (reason) => ({ status: 'invalid', reason, mined: null });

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
    parts.push([OPTION, { txid, text, author: post.author, optionOf: post.txid }]);
  return parts;
}
