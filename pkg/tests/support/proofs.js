// Transactions that libauth signs, and proofs that are made here, so that neither owes anything to the verifier.

import { createHash } from 'node:crypto';
import * as libauth from '@bitauth/libauth';

const { binToHex, hexToBin, secp256k1, hash160, encodeDataPush } = libauth;
export const EASIEST = 'ffff7f20';

const hash = (hex) =>
  createHash('sha256').update(createHash('sha256').update(hex, 'hex').digest()).digest('hex');
export const reversed = (hex) => Buffer.from(hex, 'hex').reverse().toString('hex');
export const txidOf = (hex) => reversed(hash(hex));
const encode = (transaction) => binToHex(libauth.encodeTransaction(transaction));

export function person(number, { isCompressed = true } = {}) {
  const secret = new Uint8Array(32).fill(number);
  const derive = isCompressed
    ? secp256k1.derivePublicKeyCompressed
    : secp256k1.derivePublicKeyUncompressed;
  const key = derive(secret);
  const script = libauth.encodeLockingBytecodeP2pkh(hash160(key));
  const { address } = libauth.lockingBytecodeToCashAddress({ bytecode: script, prefix: 'bchreg' });
  return { secret, key, script, address };
}

/** A coin is its parent in hex, with the index of its output. */
export function coinOf(owner, { token, satoshis = 100_000n, seed = 1 } = {}) {
  const input = {
    outpointTransactionHash: new Uint8Array(32).fill(seed),
    outpointIndex: 0,
    sequenceNumber: 0,
    unlockingBytecode: Uint8Array.of(0x51),
  };
  const outputs = [
    { lockingBytecode: Uint8Array.of(0x51), valueSatoshis: 600n },
    { lockingBytecode: owner.script, valueSatoshis: satoshis, token },
  ];
  return { owner, parent: encode({ version: 2, locktime: 0, inputs: [input], outputs }), vout: 1 };
}

export const postOutput = (text) => ({
  lockingBytecode: Uint8Array.of(0x6a, 2, 0x6d, 2, ...encodeDataPush(Buffer.from(text))),
  valueSatoshis: 0n,
});

/** Each coin may have its own `type` and `scheme`. The change goes to the first one's owner. */
export function spend(coins, outputs, { fee = 400n, token } = {}) {
  const sourceOutputs = coins.map(
    (it) => libauth.decodeTransactionUnsafe(hexToBin(it.parent)).outputs[it.vout],
  );
  const sum = (list) => list.reduce((total, it) => total + it.valueSatoshis, 0n);
  const change = {
    lockingBytecode: coins[0].owner.script,
    valueSatoshis: sum(sourceOutputs) - sum(outputs) - fee,
    token,
  };
  const inputs = coins.map((it, index) => ({
    outpointTransactionHash: hexToBin(txidOf(it.parent)),
    outpointIndex: it.vout,
    sequenceNumber: 0xfffffff0 + index,
    unlockingBytecode: new Uint8Array(),
  }));
  const transaction = { version: 2, locktime: 7, inputs, outputs: [...outputs, change] };
  for (const [inputIndex, { owner, type = 0x41, scheme = 'ecdsa' }] of coins.entries()) {
    const preimage = libauth.generateSigningSerializationBCH(
      { inputIndex, sourceOutputs, transaction },
      { coveredBytecode: owner.script, signingSerializationType: Uint8Array.of(type) },
    );
    const sign =
      scheme === 'ecdsa' ? secp256k1.signMessageHashDER : secp256k1.signMessageHashSchnorr;
    const signature = Uint8Array.of(...sign(owner.secret, libauth.hash256(preimage)), type);
    inputs[inputIndex].unlockingBytecode = libauth.flattenBinArray(
      [signature, owner.key].map(encodeDataPush),
    );
  }
  return encode(transaction);
}

export function pendingProof(coins, text = 'hello') {
  const transaction = spend(coins, [postOutput(text)]);
  return {
    txid: txidOf(transaction),
    transaction,
    parents: coins.map((it) => it.parent),
    block: null,
  };
}

/** The root in wire order, and the branch of `txids[index]`. */
export function merkle(txids, index) {
  const branch = [];
  let level = txids.map(reversed);
  for (; level.length > 1; index >>= 1) {
    if (level.length % 2) level.push(level.at(-1));
    branch.push(reversed(level[index ^ 1]));
    level = level.flatMap((it, at, all) => (at % 2 ? [] : [hash(it + all[at + 1])]));
  }
  return { root: level[0], branch };
}

/** A header of 2023-11-14 whose hash starts with a zero digit, or with `isMet` false, with an f. */
export function headerFor(root, { bits = EASIEST, isMet = true } = {}) {
  for (let nonce = 0; ; nonce++) {
    const header = `00000020${'11'.repeat(32)}${root}00f15365${bits}${nonce.toString(16).padStart(8, '0')}`;
    if (txidOf(header)[0] === (isMet ? '0' : 'f')) return header;
  }
}

/** At `index` among `count` transactions. */
export function mined(proof, { index = 2, count = 5, ...work } = {}) {
  const txids = Array.from({ length: count }, (_, at) =>
    at === index ? txidOf(proof.transaction) : hash(at.toString(16).padStart(8, '0')),
  );
  const { root, branch } = merkle(txids, index);
  const header = headerFor(root, work);
  return { ...proof, block: { height: 9, hash: txidOf(header), header, index, branch } };
}
