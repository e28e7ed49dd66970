// A transaction's sections, made as they are asked for.

import { count, number } from '../ui/format.js';
import { walkLockingScript } from './output.js';
import { Reader } from './reader.js';
import { walkScript } from './script.js';

/** @import { Context } from './output.js' */
/** @import { Meaning, Section } from './reader.js' */

/** @type {Record<number, string>} */
const COVERAGE = { 1: 'all outputs', 2: 'no output', 3: 'one output' };
const SIGHASH_BASE = 0x1f;

/**
 * @param {Uint8Array} bytes A transaction that the decoder accepts.
 * @param {Context} context
 * @returns {Generator<Section>}
 */
export function* mapTransaction(bytes, context) {
  const reader = new Reader(bytes);
  reader.takeNumber(4, { kind: 'framing', label: 'Version', note: 'The transaction format.' });
  const inputs = reader.compactSize({
    kind: 'framing',
    label: 'Input count',
    note: 'How many coins it spends.',
  });
  yield reader.section('Header');
  for (let index = 0; index < inputs; index++) {
    takeInput(reader);
    yield reader.section(`Input ${index}`);
  }

  const outputs = reader.compactSize({
    kind: 'framing',
    label: 'Output count',
    note: 'Any output may be a Memo action.',
  });
  yield reader.section('Outputs');
  for (let vout = 0; vout < outputs; vout++) {
    const note = 'What the output pays. A Memo output needs no money.';
    reader.takeNumber(8, { kind: 'number', label: 'Amount', note }, (value) =>
      count(value, 'satoshi'),
    );
    reader.within(scriptLength(reader), () => {
      walkLockingScript(reader, vout, context);
    });
    yield reader.section(`Output ${vout}`);
  }

  reader.takeNumber(
    4,
    {
      kind: 'framing',
      label: 'Lock time',
      note: 'The earliest height or time at which it may be mined; 0 is at once.',
    },
    number,
  );
  yield reader.section('Lock time');
}

/** @param {Reader} reader */
function takeInput(reader) {
  const isCoinbase = reader.peek(32).every((byte) => byte === 0);
  const source = isCoinbase
    ? 'All zeros: a coinbase spends nothing, and has no author.'
    : 'The transaction that made the coin. Its bytes are the reverse of what explorers print.';
  reader.takeHash({ kind: 'reference', label: 'Spent transaction', note: source });
  reader.takeNumber(4, {
    kind: 'number',
    label: 'Spent output',
    note: 'Which of that transaction’s outputs the coin is.',
  });
  reader.within(scriptLength(reader), () => {
    if (!isCoinbase) walkScript(reader, describeUnlockingPush);
    reader.take(reader.left, {
      kind: 'data',
      label: 'Coinbase data',
      note: 'The block’s height, and whatever the miner adds.',
    });
  });
  reader.takeNumber(
    4,
    { kind: 'framing', label: 'Sequence', note: 'A relative time lock; ffffffff is none.' },
    (value) => value.toString(16),
  );
}

/** @param {Reader} reader */
function scriptLength(reader) {
  return reader.compactSize({
    kind: 'framing',
    label: 'Script length',
    note: 'How many bytes the script has.',
  });
}

/**
 * @param {Uint8Array} data
 * @returns {Meaning}
 */
function describeUnlockingPush(data) {
  const [first, second] = data;
  const isKey = data.length === 33 ? first === 2 || first === 3 : data.length === 65 && first === 4;
  const isDer = first === 0x30 && second === data.length - 3;
  const coverage = COVERAGE[(data.at(-1) ?? 0) & SIGHASH_BASE];
  if (isKey) {
    const note =
      'Shaped like a public key. If the coin is P2PKH, the hash of this key is its owner’s address.';
    return { kind: 'account', label: 'Public key', note };
  }
  if ((isDer || data.length === 65) && coverage) {
    return {
      kind: 'signature',
      label: 'Signature',
      value: `${data.length === 65 ? 'Schnorr' : 'ECDSA'}, over ${coverage}`,
      note: 'Its last byte says what it covers. Only a signature over all outputs makes an author.',
    };
  }
  return {
    kind: 'data',
    label: 'Data',
    note: 'An argument for the spent output’s script, or a redeem script.',
  };
}
