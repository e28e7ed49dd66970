// The CashTokens prefix that may open an output's script.

import { Reader } from './reader.js';

const PREFIX = 0xef;
const FLAGS_OFFSET = 33;
const RESERVED = 0x80;
const HAS_COMMITMENT = 0x40;
const HAS_NFT = 0x20;
const HAS_AMOUNT = 0x10;
const CAPABILITY = 0x0f;
const NFT_NAMES = ['an immutable NFT', 'a mutable NFT', 'a minting NFT'];

/**
 * Takes nothing unless the prefix is whole, since a broken one is part of the script.
 *
 * @param {Reader} reader
 */
export function walkToken(reader) {
  const flags = reader.peek()[FLAGS_OFFSET];
  if (reader.peek(1)[0] !== PREFIX || flags === undefined || !areValid(flags)) return;
  try {
    takePrefix(new Reader(reader.bytes, reader.position, reader.end), flags);
  } catch (error) {
    if (error instanceof RangeError) return;
    throw error;
  }
  takePrefix(reader, flags);
}

/** @param {number} flags */
function areValid(flags) {
  if (flags & RESERVED) return false;
  return flags & HAS_NFT ? (flags & CAPABILITY) < NFT_NAMES.length : flags === HAS_AMOUNT;
}

/**
 * @param {Reader} reader
 * @param {number} flags
 */
function takePrefix(reader, flags) {
  const held = [
    flags & HAS_NFT && NFT_NAMES[flags & CAPABILITY],
    flags & HAS_AMOUNT && 'fungible tokens',
  ];
  reader.take(1, {
    kind: 'opcode',
    label: 'Token prefix',
    note: 'This output carries CashTokens. Its script comes after them.',
  });
  reader.takeHash({ kind: 'reference', label: 'Token category', note: 'Which token this is.' });
  reader.take(1, {
    kind: 'framing',
    label: 'Token flags',
    value: held.filter(Boolean).join(' and '),
    note: 'What the output holds.',
  });
  if (flags & HAS_COMMITMENT) {
    const length = reader.compactSize({
      kind: 'framing',
      label: 'Commitment length',
      note: 'In bytes.',
    });
    reader.take(length, { kind: 'data', label: 'Commitment', note: 'The NFT’s data.' });
  }
  if (flags & HAS_AMOUNT) {
    reader.compactSize({
      kind: 'number',
      label: 'Token amount',
      note: 'How many fungible tokens.',
    });
  }
}
