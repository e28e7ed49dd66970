// The pushes of an SLP message, by their places.

import { bigEndian, toHex } from './reader.js';
import { walkScript } from './script.js';

/** @import { Meaning, Reader } from './reader.js' */
/** @typedef {[kind: Meaning['kind'], label: string, note: string]} Field */

const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });
/** `OP_RETURN`, and the id in each of the four ways to push it. */
const OPENING = /^6a(04|4c04|4d0400|4e04000000)534c5000/;
const LONGEST_OPENING_BYTES = 10;

/** @type {Field[]} */
const HEAD = [
  ['code', 'SLP id', 'Marks the output as the Simple Ledger Protocol’s.'],
  ['number', 'Token type', '1 is fungible, 129 a group of NFTs, and 65 an NFT.'],
  ['text', 'Kind', 'GENESIS makes a token, MINT adds to it, and SEND moves it.'],
];
/** @type {Field} */
const TOKEN = [
  'reference',
  'Token id',
  'The txid of its genesis, in the order that explorers print.',
];
/** @type {Field[]} */
const NEW_TOKENS = [
  ['number', 'Baton', 'The output that may mint more. Empty ends minting.'],
  ['number', 'Amount', 'In base units. It goes to output 1.'],
];
/** @type {Map<string, Field[]>} */
const FIELDS = new Map([
  [
    'GENESIS',
    [
      ['text', 'Ticker', 'Anyone can reuse one. The token’s id is this transaction’s txid.'],
      ['text', 'Name', 'Anyone can reuse one.'],
      ['text', 'Document', 'Where its maker says that it is described.'],
      ['data', 'Document hash', 'A hash of that document, or empty.'],
      ['number', 'Decimals', 'One token is 10 to this power in base units.'],
      ...NEW_TOKENS,
    ],
  ],
  ['MINT', [TOKEN, ...NEW_TOKENS]],
  [
    'SEND',
    [
      TOKEN,
      ...Array.from(
        { length: 19 },
        (_, at) =>
          /** @type {Field} */ ([
            'number',
            'Amount',
            `In base units. It goes to output ${at + 1}.`,
          ]),
      ),
    ],
  ],
]);

/** @param {Reader} reader */
export const opensAsSlp = (reader) => OPENING.test(toHex(reader.peek(LONGEST_OPENING_BYTES)));

/** @param {Reader} reader Ends where the script does. */
export function walkSlp(reader) {
  let fields = HEAD;
  walkScript(reader, (data, index) => {
    const [kind, label, note] = fields[index] ?? [
      'fault',
      'Extra push',
      'No message has a field here.',
    ];
    if (index === HEAD.length - 1) fields = [...HEAD, ...(FIELDS.get(UTF8.decode(data)) ?? [])];
    return { kind, label, note, value: data.length === 0 ? '(empty)' : valueOf(kind, data) };
  });
}

/**
 * @param {Meaning['kind']} kind
 * @param {Uint8Array} data
 */
function valueOf(kind, data) {
  if (kind === 'text') return UTF8.decode(data);
  return kind === 'number' && data.length <= 8 ? String(bigEndian(data)) : toHex(data);
}
