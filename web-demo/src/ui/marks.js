// Finds the tags and addresses in a post's text, by the rules of the plugin's `index/tags.rs`.

const TAG = /[#＃](\p{XID_Continue}+)/gu;
/** By its shape alone: the decoder, which checks checksums, is not loaded for reading. */
const ADDRESS =
  /(?<![0-9a-z])(?:(?:bitcoincash|bchtest|bchreg):)?q[02-9ac-hj-np-z]{41}(?![0-9a-z])/gi;
const LEGACY_ADDRESS = /(?<![0-9A-Za-z])[1mn][1-9A-HJ-NP-Za-km-z]{25,33}(?![0-9A-Za-z])/g;
const PIECE = /[!-\x9f\xa1-\u1fff\u200b-\u2027\u202a-\u2fff\u3001-\u{10ffff}]+/gu;
/** Scripts that are written without spaces may run up to a tag. */
const JOINS_A_WORD = /(?![\u0e00-\u109f\u1780-\u17ff\u2e80-\u{10ffff}])\p{XID_Continue}$/u;
const LONGEST_TAG_BYTES = 216;

/** @typedef {{ start: number, end: number, kind: 'tag' | 'address', value: string }} Mark */

/**
 * @param {string} text
 * @returns {Mark[]} In order, and none within another.
 */
export function findMarks(text) {
  const addresses = [...text.matchAll(ADDRESS), ...text.matchAll(LEGACY_ADDRESS)];
  /** @type {Mark[]} */
  const marks = addresses.map(({ 0: value, index }) => ({
    start: index,
    end: index + value.length,
    kind: 'address',
    value,
  }));
  for (const piece of text.matchAll(PIECE)) marks.push(...tagsIn(piece[0], piece.index));
  let reached = 0;
  return marks
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end }) => start >= reached && (reached = end));
}

/**
 * @param {string} piece It has no space.
 * @param {number} offset
 * @returns {Generator<Mark>}
 */
function* tagsIn(piece, offset) {
  let free = 0;
  for (const { 0: whole, 1: value = '', index } of beforeUrl(piece).matchAll(TAG)) {
    if (JOINS_A_WORD.test(piece.slice(Math.max(free, index - 2), index))) continue;
    free = index + whole.length;
    if (/[^\d_]/.test(value.normalize('NFKC')) && new Blob([value]).size <= LONGEST_TAG_BYTES)
      yield { start: offset + index, end: offset + free, kind: 'tag', value };
  }
}

/** @param {string} piece */
function beforeUrl(piece) {
  const domain = piece.search(/[0-9a-z]\.[a-z]/i);
  const path = domain < 0 ? -1 : piece.slice(domain).search(/[/?]/);
  const starts = [piece.indexOf('://'), path < 0 ? -1 : domain + path];
  return piece.slice(0, Math.min(piece.length, ...starts.filter((it) => it >= 0)));
}
