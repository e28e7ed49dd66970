// A block's header.

import { moment, number } from '../ui/format.js';
import { Reader } from './reader.js';

export const HEADER_BYTES = 80;

/** @param {Uint8Array} bytes A block that the decoder accepts. */
export function mapBlockHeader(bytes) {
  const reader = new Reader(bytes);
  /** @param {bigint} value */
  const hex = (value) => value.toString(16).padStart(8, '0');
  reader.takeNumber(
    4,
    { kind: 'framing', label: 'Version', note: 'The block format, and bits that miners vary.' },
    hex,
  );
  reader.takeHash({
    kind: 'reference',
    label: 'Previous block',
    note: 'The hash of the block that this one builds on.',
  });
  reader.takeHash({
    kind: 'data',
    label: 'Merkle root',
    note: 'A hash over all of the block’s txids.',
  });
  reader.takeNumber(
    4,
    { kind: 'number', label: 'Time', note: 'By the miner’s clock. It dates the block’s posts.' },
    (seconds) => moment(Number(seconds) * 1000),
  );
  reader.takeNumber(
    4,
    {
      kind: 'framing',
      label: 'Target',
      note: 'How low the block’s hash must be, in compact form.',
    },
    hex,
  );
  reader.takeNumber(
    4,
    { kind: 'number', label: 'Nonce', note: 'What the miner varied to find that hash.' },
    number,
  );
  const header = reader.section('Header');
  reader.compactSize({
    kind: 'framing',
    label: 'Transaction count',
    note: 'The coinbase comes first, and the rest are sorted by txid.',
  });
  return [header, reader.section('Count')];
}
