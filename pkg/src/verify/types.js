/** @import { Action, Input, NetworkOptions } from "../decoder/types.js" */

/**
 * As `/v1/proofs/{txid}` gives it. `txid` and `hash` are checked where they are present.
 * @typedef {object} Proof
 * @property {string} [txid]
 * @property {Input} transaction
 * @property {readonly Input[]} parents In any order.
 * @property {{ height?: number, hash?: string, header: Input, index: number, branch: readonly string[] } | null} block
 */

/**
 * `minDifficulty` raises the floor, which is 10 billion on mainnet.
 * @typedef {NetworkOptions & { minDifficulty?: number | undefined }} VerifyOptions
 */

/**
 * What a request asked for.
 * @typedef {{ txid?: string, author?: string, topic?: string, repostOf?: string }} Wanted
 */

/**
 * `time` is the miner's, in Unix milliseconds.
 * @typedef {{ hash: string, time: number, difficulty: number }} Mined
 */

/**
 * @typedef {object} Proven
 * @property {string} txid
 * @property {string | null} author Null if no input both spends P2PKH and signs all outputs.
 * @property {Action[]} actions
 * @property {Mined | null} mined Null if the proof has no block.
 */

/**
 * The `field` of an `invalidProof`, in the order of the checks.
 * @typedef {"transaction" | "parents" | "signature" | "branch" | "header" | "post"} ProofStep
 */

export {};
