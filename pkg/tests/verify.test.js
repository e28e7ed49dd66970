// `memo-decoder/verify` by itself.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import {
  binToHex,
  decodeTransactionUnsafe,
  encodeTransaction,
  hexToBin,
  readTransactionCommon,
} from '@bitauth/libauth';
import { decodeBlock, parseAddress } from '../dist/esm/index.js';
import { verifyAuthor, verifyProof } from '../dist/esm/verify.js';
import { jsonLines, shared, story } from './support/data.js';
import { assertFails } from './support/failure.js';
import {
  coinOf,
  headerFor,
  merkle,
  mined,
  pendingProof,
  person,
  postOutput,
  reversed,
  spend,
  txidOf,
} from './support/proofs.js';

const REGTEST = { network: 'regtest' };
const [alice, bob] = [person(1), person(2, { isCompressed: false })];
const TOKEN = {
  category: new Uint8Array(32).fill(9),
  amount: 70_000n,
  nft: { capability: 'mutable', commitment: Uint8Array.of(1, 2) },
};
const ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

const assertRefused = (proof, field, message, options = REGTEST) =>
  assertFails(() => verifyProof(proof, options), { code: 'invalidProof', field, message });

/** The same proof without its txid, and with a changed transaction. */
function edited({ transaction, parents }, edit) {
  const decoded = decodeTransactionUnsafe(hexToBin(transaction));
  edit(decoded);
  return { transaction: binToHex(encodeTransaction(decoded)), parents, block: null };
}

test('every scheme, type and key is proven, with and without tokens, and covers the text', () => {
  for (const scheme of ['ecdsa', 'schnorr'])
    for (const type of [0x41, 0x61, 0xc1])
      for (const token of [undefined, TOKEN])
        for (const owner of [alice, bob]) {
          const coins = [
            { ...coinOf(owner, { token }), scheme, type },
            coinOf(person(3), { token, seed: 2 }),
          ];
          const proof = mined(pendingProof(coins));
          assert.deepEqual(verifyProof(proof, REGTEST), {
            txid: proof.txid,
            author: owner.address,
            actions: [{ vout: 0, code: '6d02', action: 'post', text: 'hello' }],
            mined: {
              hash: proof.block.hash,
              time: 1_700_000_000_000,
              difficulty: 65535 / 0x7fffff / 2 ** 24,
            },
          });
          assertRefused(
            edited(proof, (it) => (it.outputs[0] = postOutput('hullo'))),
            'signature',
            /not valid/,
          );
          const first = { ...proof, parents: proof.parents.slice(0, 1) };
          if (type === 0x61) assertRefused(first, 'parents', /no parent/);
          else assert.equal(verifyProof(first, REGTEST).author, owner.address);
        }
});

test('the author is the first who signs all outputs, and an earlier parent cannot be withheld', () => {
  const coins = [
    { ...coinOf(alice), type: 0x43 },
    coinOf(bob, { seed: 2 }),
    coinOf(alice, { seed: 3 }),
  ];
  const proof = pendingProof(coins);
  const authorWith = (...parents) => verifyProof({ ...proof, parents }, REGTEST).author;
  assert.equal(authorWith(coins[1].parent), bob.address);
  assert.equal(authorWith(...proof.parents.toReversed()), bob.address);
  assertRefused({ ...proof, parents: [coins[2].parent] }, 'parents', /no parent/);
});

test('a signature that nodes refuse is refused', () => {
  for (const type of [0x01, 0xe1])
    assertRefused(pendingProof([{ ...coinOf(alice), type }]), 'signature', /not valid/);
  const thief = { ...person(4), script: alice.script };
  assertRefused(pendingProof([coinOf(thief)]), 'signature', /key/);
  assertRefused(
    edited(pendingProof([coinOf(alice)]), (it) => (it.inputs[0].outpointIndex = 2)),
    'parents',
    /no output/,
  );

  // Anyone can make this twin of a signature, and so of a txid.
  const highS = edited(pendingProof([coinOf(alice)]), ({ inputs: [input] }) => {
    const [, r, s, rest] = /^..30..(0220.{64}|0221.{66})0220(.{64})(41.*)$/.exec(
      binToHex(input.unlockingBytecode),
    );
    const body = `${r}022100${(ORDER - BigInt(`0x${s}`)).toString(16)}`;
    const length = (more) => (body.length / 2 + more).toString(16);
    input.unlockingBytecode = hexToBin(`${length(3)}30${length(0)}${body}${rest}`);
  });
  assertRefused(highS, 'signature', /not valid/);
});

test('every place in every small block is proven, and no other', () => {
  const pending = pendingProof([coinOf(alice)]);
  for (let count = 1; count <= 7; count++)
    for (let index = 0; index < count; index++) {
      const proof = mined(pending, { index, count });
      assert.equal(verifyProof(proof, REGTEST).mined.hash, proof.block.hash);
      for (const other of [
        0,
        1,
        2,
        3,
        4,
        5,
        6,
        7,
        index + 8,
        index + 2 ** 32,
        index + 0.5,
        -1,
        `${index}`,
      ]) {
        if (other !== index)
          assertRefused({ ...proof, block: { ...proof.block, index: other } }, 'branch', /./);
      }
    }
  const last = mined(pending, { index: 2, count: 3 });
  assertRefused({ ...last, block: { ...last.block, index: 3 } }, 'branch', /repeat/);
  assertRefused({ ...last, block: { ...last.block, index: 6 } }, 'branch', /out of range/);
});

test('64 bytes are neither a transaction nor a node', () => {
  const short = `0200000001${'22'.repeat(36)}00ffffffff01${'00'.repeat(8)}046a026d0200000000`;
  assert.equal(short.length, 128);
  assertRefused(mined({ transaction: short, parents: [], block: null }), 'branch', /64 bytes/);

  // A mined transaction of 64 bytes whose second half is the hash of one that was never mined.
  const fake = (lockTime) =>
    `0200000001${'33'.repeat(36)}0151ffffffff01${'00'.repeat(8)}056a026d0200${lockTime}`;
  const half = `0200000001${'22'.repeat(27)}`;
  let transaction;
  for (let nonce = 0; !transaction; nonce++) {
    const candidate = fake(nonce.toString(16).padStart(8, '0'));
    const leaf = Buffer.from(reversed(txidOf(candidate)), 'hex');
    const script = leaf[9];
    if (script <= 4 && leaf[14 + script] === 1 && leaf[23 + script] === 4 - script)
      transaction = candidate;
  }
  const header = headerFor(reversed(txidOf(half + reversed(txidOf(transaction)))));
  assertRefused(
    { transaction, parents: [], block: { header, index: 1, branch: [reversed(half)] } },
    'branch',
    /node of the branch/,
  );
});

test('a header needs the work that it claims, and on mainnet more than anyone can make', () => {
  const pending = pendingProof([coinOf(alice)]);
  assertRefused(mined(pending, { isMet: false }), 'header', /lacks the work/);
  for (const bits of ['ffff001d', 'ffffff20', 'ffff7f21', '00000020'])
    assertRefused(mined(pending, { bits }), 'header', /lacks the work/);
  for (const options of [{}, { network: 'chipnet' }, { ...REGTEST, minDifficulty: 1 }])
    assertRefused(mined(pending), 'header', /below the floor/, options);
  for (const options of [
    { minDifficulty: 1 },
    { minDifficulty: '1e12' },
    { network: 'moon' },
    { netwrok: 'regtest' },
  ])
    assertFails(() => verifyProof(pending, options), { code: 'invalidOption' });
});

test('a proof with any one byte changed is refused, or says the same', () => {
  const coins = [
    { ...coinOf(alice, { token: TOKEN }), scheme: 'schnorr' },
    coinOf(bob, { seed: 2 }),
  ];
  let seed = 1;
  const mask = () => 1 + ((seed = (seed * 48271) % 0x7fffffff) % 255);
  for (const proof of [
    pendingProof(coins),
    mined(pendingProof([{ ...coinOf(bob), type: 0x61 }])),
  ]) {
    const [said, json] = [verifyProof(proof, REGTEST), JSON.stringify(proof)];
    let [refused, same] = [0, 0];
    for (const { 0: hex, index: start } of json.matchAll(/[0-9a-f]{64,}/g))
      for (let at = start; at < start + hex.length; at += 2) {
        const byte = (parseInt(json.slice(at, at + 2), 16) ^ mask()).toString(16).padStart(2, '0');
        try {
          assert.deepEqual(
            verifyProof(JSON.parse(json.slice(0, at) + byte + json.slice(at + 2)), REGTEST),
            said,
          );
          same++;
        } catch (error) {
          assert.equal(error.code, 'invalidProof', error.message);
          refused++;
        }
      }
    // Only a parent that decides nothing may change.
    assert.equal(same, proof.block ? 0 : coins[1].parent.length / 2);
    assert.ok(refused > 500);
  }
});

test('what is no proof is refused by name, and hex may be pasted', () => {
  const proof = mined(pendingProof([coinOf(alice)]));
  for (const [wrong, field] of [
    [undefined, 'transaction'],
    [{ ...proof, transaction: 'xyz' }, 'transaction'],
    [{ ...proof, parents: null }, 'parents'],
    [{ ...proof, parents: [5] }, 'parents'],
    [{ ...proof, parents: ['00'.repeat(1_000_001)] }, 'parents'],
    [{ ...proof, block: 5 }, 'branch'],
    [{ ...proof, block: { ...proof.block, header: '00' } }, 'branch'],
    [{ ...proof, block: { ...proof.block, branch: Array(33).fill(proof.txid) } }, 'branch'],
  ])
    assertRefused(wrong, field, /./);
  const pasted = {
    ...proof,
    transaction: ` 0x${proof.transaction.toUpperCase()}\n`,
    parents: proof.parents.map(hexToBin),
  };
  assert.deepEqual(verifyProof(pasted, REGTEST), verifyProof(proof, REGTEST));
});

test('a bare transaction is proven at any usual fee, and otherwise names nobody', () => {
  const authorOf = (coins, fee) =>
    verifyAuthor(spend(coins, [postOutput('bare')], { fee }), REGTEST);
  for (const scheme of ['ecdsa', 'schnorr'])
    for (const [type, fee] of [
      [0x41, 0n],
      [0x61, 220n],
      [0xc1, 1000n],
    ])
      assert.equal(authorOf([{ ...coinOf(bob), scheme, type }], fee), bob.address);
  assert.equal(authorOf([coinOf(alice)], 7999n), alice.address);
  assert.equal(authorOf([coinOf(alice)], 8000n), null);
  assert.equal(authorOf([coinOf(alice, { token: TOKEN })], 250n), null);
  assert.equal(authorOf([coinOf(alice), coinOf(alice, { seed: 2 })], 400n), null);
  assert.equal(authorOf([{ ...coinOf(alice), type: 0xc3 }], 250n), null);
  assertFails(() => verifyAuthor('0200'), { code: 'truncated' });
});

test('the story’s forgeries name nobody, or the forger who signed', () => {
  const forgeries = Object.values(story.txs).filter((it) => it.impersonates);
  assert.ok(forgeries.length >= 4);
  for (const { hex, spends, signer, label } of forgeries) {
    assert.equal(verifyAuthor(hex, REGTEST), null, label);
    const parents = spends.map((it) => story.txs[it.txid].hex);
    const { author } = verifyProof({ transaction: hex, parents, block: null }, REGTEST);
    assert.equal(
      author && parseAddress(author, REGTEST).hash,
      story.users[signer]?.hash160 ?? null,
      label,
    );
  }
});

const vectors = shared('vectors');

test('each mainnet transaction of one input is proven bare', { skip: vectors.skip }, () => {
  const rows = jsonLines(`${vectors.path}/memo.jsonl`).filter(
    (it) =>
      it.kind === 'tx' &&
      it.origin === 'mainnet' &&
      decodeTransactionUnsafe(hexToBin(it.hex)).inputs.length === 1,
  );
  assert.ok(rows.length > 30, `${rows.length}`);
  for (const { hex, expect, id } of rows) assert.equal(verifyAuthor(hex), expect.signer, id);
});

test('a post of a real block is proven above mainnet’s floor', { skip: vectors.skip }, () => {
  const name = readdirSync(`${vectors.path}/blocks`).find((it) => it.startsWith('833705'));
  const raw = new Uint8Array(gunzipSync(readFileSync(`${vectors.path}/blocks/${name}`)));
  const all = new Map();
  for (let position = { bin: raw, index: 83 }; position.index < raw.length;) {
    const next = readTransactionCommon(position).position;
    const hex = binToHex(raw.subarray(position.index, next.index));
    all.set(txidOf(hex), hex);
    position = next;
  }
  const { hash, time, transactions } = decodeBlock(raw);
  const parentOf = (txid) =>
    all.get(
      binToHex(decodeTransactionUnsafe(hexToBin(all.get(txid))).inputs[0].outpointTransactionHash),
    );
  const { txid, index, signer } = transactions.find((it) => parentOf(it.txid));
  const block = {
    header: raw.subarray(0, 80),
    index,
    branch: merkle([...all.keys()], index).branch,
  };
  const proof = { transaction: all.get(txid), parents: [parentOf(txid)], block };
  const { author, mined } = verifyProof(proof);
  assert.deepEqual([author, mined.hash, mined.time], [signer, hash, time]);
  const [size, mantissa] = [raw[75], Buffer.from(raw).readUIntLE(72, 3)];
  assert.equal(mined.difficulty, (0xffff / mantissa) * 256 ** (0x1d - size));
  assertRefused(proof, 'header', /floor/, { minDifficulty: mined.difficulty * 1.01 });
});
