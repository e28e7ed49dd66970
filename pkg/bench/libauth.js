// The package against libauth on one job: a transaction's id, its signer's address and the pushes
// of its Memo outputs. Rounds alternate, so that a busy machine slows both alike.

import assert from 'node:assert/strict';
import * as libauth from '@bitauth/libauth';
import { decodeTransaction } from '../dist/esm/index.js';
import { story } from '../tests/support/data.js';

const TARGET = 3;
const ROUNDS = 101;
const PASSES = 20;

function firstKey(inputs) {
  for (const { unlockingBytecode } of inputs) {
    const pushes = libauth.decodeAuthenticationInstructions(unlockingBytecode);
    if (pushes.length === 2 && [33, 65].includes(pushes[1].data?.length)) return pushes[1].data;
  }
}

function withLibauth(input) {
  const bytes = typeof input === 'string' ? libauth.hexToBin(input) : input;
  const { inputs, outputs } = libauth.decodeTransactionUnsafe(bytes);
  const payload = libauth.hash160(firstKey(inputs));
  return {
    txid: libauth.hashTransaction(bytes),
    signer: libauth.encodeCashAddress({ payload, type: 'p2pkh' }).address,
    pushes: outputs
      .map((output) => output.lockingBytecode)
      .filter((script) => script[0] === 0x6a && script[1] === 0x02 && script[2] === 0x6d)
      .map((script) => libauth.decodeAuthenticationInstructions(script)),
  };
}

/** Microseconds a transaction. */
function time(decode, inputs) {
  let length = 0;
  const start = performance.now();
  for (let pass = 0; pass < PASSES; pass++) {
    for (const input of inputs) length += decode(input).signer.length;
  }
  const elapsed = performance.now() - start;
  assert.ok(length > 0);
  return (elapsed * 1000) / (PASSES * inputs.length);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

// The libauth side takes the first key on trust, which is right only for honest ones.
const hexes = Object.values(story.txs)
  .filter((tx) => tx.signer && tx.actions?.length && !tx.impersonates && !tx.open)
  .map((tx) => tx.hex);
for (const hex of hexes) {
  const [ours, theirs] = [decodeTransaction(hex), withLibauth(hex)];
  assert.deepEqual(
    [ours.txid, ours.signer, ours.actions.length + ours.errors.length],
    [theirs.txid, theirs.signer, theirs.pushes.length],
  );
}

console.log(`\n${hexes.length} Memo transactions, Node ${process.version}, medians of ${ROUNDS}\n`);
console.log('| Input | memo-decoder | libauth | Ratio | Target |\n|---|---|---|---|---|');
for (const [name, inputs] of Object.entries({ Bytes: hexes.map(libauth.hexToBin), Hex: hexes })) {
  const round = () => [time(decodeTransaction, inputs), time(withLibauth, inputs)];
  const rounds = Array.from({ length: ROUNDS }, round);
  const [ours, theirs] = [0, 1].map((side) => median(rounds.map((it) => it[side])).toFixed(1));
  const ratio = median(rounds.map(([ours, theirs]) => theirs / ours));
  const verdict = `${TARGET} or more: ${ratio >= TARGET ? 'met' : 'MISSED'}`;
  console.log(`| ${name} | ${ours} µs | ${theirs} µs | ${ratio.toFixed(1)} | ${verdict} |`);
  if (ratio < TARGET) process.exitCode = 1;
}
