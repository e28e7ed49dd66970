// SLP's tokens sit on ordinary outputs, and burn when those are spent.

import { bytesToHex, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js';

const [LOKAD_ID, SEND, GENESIS, MINT] = ['SLP\0', 'SEND', 'GENESIS', 'MINT'].map((it) =>
  bytesToHex(utf8ToBytes(it)),
);
/** Type 1, and NFT1's children and groups. */
const KNOWN_TYPE = /^(00)?(01|41|81)$/;
const [OP_RETURN, OP_PUSHDATA1, OP_PUSHDATA4] = [0x6a, 0x4c, 0x4e];

/**
 * Whether an output may hold a token. A message that cannot be read names every output.
 * @param {string} firstScript Of the transaction's output 0.
 * @param {number} vout
 */
export function slpNames(firstScript, vout) {
  const [lokadId, type, kind, ...fields] = pushesOf(hexToBytes(firstScript));
  if (lokadId !== LOKAD_ID) return false;
  if (!KNOWN_TYPE.test(type ?? '') || fields.includes(null)) return true;
  if (kind === SEND) return fields.length === 0 || vout < fields.length;
  const hasBaton =
    (kind === GENESIS && fields.length === 7) || (kind === MINT && fields.length === 3);
  return !hasBaton || vout <= 1 || hexToBytes(fields.at(-2) ?? '').includes(vout);
}

/**
 * What an `OP_RETURN` script pushes, ending in null at anything else.
 * @param {Uint8Array} script
 */
function pushesOf(script) {
  const pushes = [];
  for (let at = 1; script[0] === OP_RETURN && at < script.length;) {
    const opcode = script[at++] ?? 0;
    const prefix = script.subarray(
      at,
      (at += opcode < OP_PUSHDATA1 ? 0 : 2 ** (opcode - OP_PUSHDATA1)),
    );
    const length =
      opcode < OP_PUSHDATA1 ? opcode : prefix.reduceRight((sum, byte) => 256 * sum + byte, 0);
    if (opcode > OP_PUSHDATA4 || at + length > script.length) return [...pushes, null];
    pushes.push(bytesToHex(script.subarray(at, (at += length))));
  }
  return pushes;
}
