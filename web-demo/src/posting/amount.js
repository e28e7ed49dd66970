// Amounts as people type them.

const SATOSHIS = /^(\d+|\d{1,3}(?:[,\s'’_]\d{3})+)\s*(?:sats?|satoshis?)?$/i;
const COINS = /^(\d*)(?:[.,](\d{1,8}))?\s*bch$/i;
const DECIMALS = 8;

/**
 * A bare "1.000" is refused: to some it is a thousand sats, and to others a whole coin. So is "1,000 BCH".
 *
 * @param {string} typed
 */
export function parseAmount(typed) {
  const text = typed.normalize('NFKC').trim();
  const [, satoshis] = SATOSHIS.exec(text) ?? [];
  if (satoshis && !/^0\d*\D/.test(satoshis)) return Number(satoshis.replace(/\D/g, ''));
  const [, whole = '', fraction = ''] = COINS.exec(text) ?? [];
  const isDoubtful = /^[1-9]\d{0,2},\d{3}\D/.test(text);
  if ((whole || fraction) && !isDoubtful) return Number(whole + fraction.padEnd(DECIMALS, '0'));
  throw new Error('give a whole number of sats, such as 1000, or an amount such as 0.001 BCH');
}
