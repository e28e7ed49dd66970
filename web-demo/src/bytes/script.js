// Splits a script into opcodes and pushed data.

import { count } from '../ui/format.js';
import { littleEndian } from './reader.js';

/** @import { Meaning, Reader } from './reader.js' */
/** @typedef {(data: Uint8Array, index: number) => Meaning} DescribePush */

export const OP_RETURN = 0x6a;
const OP_PUSHDATA1 = 0x4c;
const OP_PUSHDATA4 = 0x4e;
const OP_1NEGATE = 0x4f;
const OP_1 = 0x51;
const OP_16 = 0x60;
/** A script may be a megabyte of one-byte opcodes. */
const MOST_STEPS = 200;

/** @type {Record<number, [name: string, note: string]>} */
const OPCODES = {
  0x6a: ['OP_RETURN', 'Makes the output unspendable, so what follows is only data.'],
  0x76: ['OP_DUP', 'Copies the public key that the spender gives.'],
  0x87: ['OP_EQUAL', 'Checks that the two hashes match.'],
  0x88: ['OP_EQUALVERIFY', 'Fails unless the two hashes match.'],
  0xa9: ['OP_HASH160', 'Hashes the top item with SHA-256 and then RIPEMD-160.'],
  0xaa: ['OP_HASH256', 'Hashes the top item twice with SHA-256.'],
  0xac: ['OP_CHECKSIG', 'Checks the signature against the public key.'],
  0xae: ['OP_CHECKMULTISIG', 'Checks several signatures against several keys.'],
};

/**
 * Takes everything up to the reader's end.
 *
 * @param {Reader} reader
 * @param {DescribePush} describe
 */
export function walkScript(reader, describe, { pushesOnly = false } = {}) {
  let pushes = 0;
  for (let step = 0; step < MOST_STEPS && reader.left > 0; step++) {
    const opcode = reader.peek(1)[0] ?? 0;
    const implied = impliedData(opcode);
    if (implied) {
      const meaning = describe(implied, pushes++);
      reader.take(1, { ...meaning, note: `${meaning.note} The opcode itself is the value.` });
    } else if (opcode <= OP_PUSHDATA4) {
      takePush(reader, opcode, (data) => describe(data, pushes++));
    } else {
      const [label, note] = OPCODES[opcode] ?? [`Opcode ${opcode.toString(16)}`, 'An instruction.'];
      const fault = 'Not a push. Only pushes may follow a Memo code.';
      reader.take(
        1,
        pushesOnly ? { kind: 'fault', label, note: fault } : { kind: 'opcode', label, note },
      );
    }
  }
  reader.take(reader.left, {
    kind: 'data',
    label: 'Rest of the script',
    note: `The map splits only a script’s first ${MOST_STEPS} instructions.`,
  });
}

/** @param {number} opcode */
function impliedData(opcode) {
  if (opcode === 0) return Uint8Array.of();
  if (opcode === OP_1NEGATE) return Uint8Array.of(0x81);
  return opcode >= OP_1 && opcode <= OP_16 ? Uint8Array.of(opcode - OP_1 + 1) : null;
}

/**
 * @param {Reader} reader
 * @param {number} opcode
 * @param {(data: Uint8Array) => Meaning} describe
 */
function takePush(reader, opcode, describe) {
  const isDirect = opcode < OP_PUSHDATA1;
  const prefix = isDirect ? 1 : 1 + 2 ** (opcode - OP_PUSHDATA1);
  const length = isDirect ? opcode : Number(littleEndian(reader.peek(prefix).subarray(1)));
  if (prefix + length > reader.left) {
    const note =
      prefix > reader.left
        ? 'The script ends inside the length of this push.'
        : `It announces ${count(length, 'byte')}, but the script has only ${reader.left - prefix} more.`;
    reader.take(reader.left, { kind: 'fault', label: 'Truncated push', note });
    return;
  }
  reader.take(prefix, {
    kind: 'framing',
    label: isDirect ? 'Push' : `OP_PUSHDATA${prefix - 1}`,
    value: count(length, 'byte'),
    note: 'The length of the data that follows.',
  });
  reader.take(length, describe(reader.peek(length)));
}
