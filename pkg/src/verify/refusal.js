/** @import { ProofStep } from "./types.js" */
import { MemoError } from '../slim.js';

/**
 * @param {ProofStep} field
 * @param {string} message
 * @param {unknown} [cause]
 */
export const refusal = (field, message, cause) =>
  new MemoError('invalidProof', message, { field, cause });
