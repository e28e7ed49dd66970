// What the reader gives the inspector: hex or a file, and how to read it.

import { toBytes, toHex } from '#pkg/slim.js';
import { link } from '../routes.js';
import { count } from '../ui/format.js';
import { networkNamed } from '../vocabulary.js';
import { fileBytes } from './inspect.js';

/**
 * `large` stands in for `hex` where that is too long for the text box.
 *
 * @typedef {{ hex: string, spent: string, network: string, as: string, large: { name: string, bytes: () => Uint8Array } | null }} Input
 */

export const SHAPES = {
  '': 'Detect',
  transaction: 'Transaction',
  script: 'Script',
  block: 'Block',
};
/** More than this makes a text box crawl, and a link that few programs pass on. */
export const MOST_CHARACTERS = 60_000;
export const UNKNOWN_OUTPUT = '-';

/**
 * @param {{ hex?: string, spent?: string, network?: string, as?: string }} values As in a link.
 * @returns {Input}
 */
export function inputFrom({ hex = '', spent = '', network, as = '' }) {
  return {
    ...fromText(hex),
    spent: spent.replaceAll(',', '\n'),
    network: networkNamed(network),
    as: Object.hasOwn(SHAPES, as) ? as : '',
  };
}

/**
 * The spent outputs go, since they belong to the transaction that was there before.
 *
 * @param {string} text
 * @returns {Omit<Input, 'network' | 'as'>}
 */
export function fromText(text) {
  if (text.length <= MOST_CHARACTERS) return { hex: text, spent: '', large: null };
  return fromLarge(`${count(text.length, 'character')} of text`, () => toBytes(text));
}

/** @param {File} file */
export async function fromFile(file) {
  try {
    const bytes = fileBytes(new Uint8Array(await file.arrayBuffer()));
    if (bytes.length === 0) throw new Error(`${file.name} is empty`);
    if (2 * bytes.length <= MOST_CHARACTERS) return fromText(toHex(bytes));
    return fromLarge(`${file.name}, ${count(bytes.length, 'byte')}`, () => bytes);
  } catch (error) {
    return fromLarge(file.name, () => {
      throw error;
    });
  }
}

/** @type {(name: string, bytes: () => Uint8Array) => Omit<Input, 'network' | 'as'>} */
const fromLarge = (name, bytes) => ({ hex: '', spent: '', large: { name, bytes } });

/** @param {Input} input */
export const spentLines = ({ spent }) =>
  spent
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

/** @param {Input} input */
export function linkTo(input) {
  const [{ network, as }, hex] = [input, input.hex.trim()];
  return link('inspect', hex ? { network, as, hex, spent: spentLines(input).join(',') } : {});
}

/**
 * Null if there is nothing to inspect. It throws on bad hex.
 *
 * @param {Input} input
 */
export function readInput(input) {
  const bytes = input.large?.bytes() ?? (input.hex.trim() ? toBytes(input.hex) : null);
  const shape = /** @type {import('./inspect.js').Shape | ''} */ (input.as) || null;
  const spent = spentLines(input).map((line) => (line === UNKNOWN_OUTPUT ? null : line));
  return bytes && { bytes, shape, options: { network: networkNamed(input.network), spent } };
}
