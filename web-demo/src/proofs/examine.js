// Fetches a post's proof, and finds how far it holds.

import { MemoError } from '#pkg/slim.js';
import { network } from '../host/connection.js';
import { client } from '../host/live.js';
import { loadVerifier } from './verifier.js';

/** @import { Post, Proof } from '#pkg/client.js' */
/** @import { Proven } from '#pkg/verify/types.js' */

/**
 * `failure` names the step that failed. `missing` says why a quoted post or an option is unchecked.
 * @typedef {{ proof: Proof, proven?: Proven, failure?: { step: string, reason: string }, missing?: string }} Examination
 */

/**
 * @param {Post} post
 * @returns {Promise<Examination>}
 */
export async function examine(post) {
  const api = client.peek();
  const [checks, proof] = await Promise.all([loadVerifier(), api.proof(post.txid)]);
  const options = { network: network.peek() ?? 'mainnet' };
  /** @type {Proven | undefined} */
  let proven;
  try {
    proven = checks.verifyProof({ ...proof, txid: post.txid }, options);
    checks.verifyPost(post, proof, options);
  } catch (error) {
    if (!(error instanceof MemoError) || error.code !== 'invalidProof') throw error;
    return { proof, proven, failure: { step: error.field ?? 'post', reason: error.message } };
  }

  const copy = { ...post };
  const fetchOthers = async (/** @type {string[]} */ txids) => {
    const others = txids.filter((it) => it !== post.txid);
    const { items = [], problems = [] } = others.length > 0 ? await api.proofs(others) : {};
    return { items: [...items, proof], problems };
  };
  await new checks.Checker(fetchOthers, loadVerifier, options).mark([copy], 'posts');
  const reason = copy.proof?.reason ?? '';
  if (copy.proof?.status === 'invalid') return { proof, proven, failure: { step: 'post', reason } };
  return { proof, proven, missing: reason };
}
