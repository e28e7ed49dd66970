// Amounts are decimal strings of base units, since they can exceed 2^53. `BigInt` reads them.

/**
 * 1 is fungible, 129 a group of NFTs, and 65 an NFT.
 * @typedef {1 | 65 | 129} SlpTokenType
 */

/**
 * Makes a token, whose id is the txid, and puts `amount` on output 1. Anyone can reuse any of its texts.
 * @typedef {object} SlpGenesis
 * @property {"GENESIS"} kind
 * @property {SlpTokenType} tokenType
 * @property {string} ticker
 * @property {string} name
 * @property {string} documentUrl It may have any scheme, or be no URL.
 * @property {string | null} documentHash
 * @property {number} decimals
 * @property {number | null} batonVout The output that may mint more.
 * @property {string} amount
 */

/**
 * Puts a new `amount` on output 1.
 * @typedef {{ kind: "MINT", tokenType: SlpTokenType, tokenId: string, batonVout: number | null, amount: string }} SlpMint
 */

/**
 * Puts `amounts` on the outputs from 1 on.
 * @typedef {{ kind: "SEND", tokenType: SlpTokenType, tokenId: string, amounts: string[] }} SlpSend
 */

/** @typedef {SlpGenesis | SlpMint | SlpSend} SlpMessage */

export {};
