// Numbers, times and hashes as people read them.

const LOCALE = 'en';
const NUMBERS = new Intl.NumberFormat(LOCALE);
const DAYS = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium' });
const MOMENTS = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeStyle: 'long' });
const MINUTE_MS = 60_000;

/** @param {number | bigint} value */
export const number = (value) => NUMBERS.format(value);

/**
 * @param {string} baseUnits
 * @param {number | null} decimals
 */
export function tokenAmount(baseUnits, decimals) {
  const digits = baseUnits.replace('-', '').padStart((decimals ?? 0) + 1, '0');
  const point = digits.length - (decimals ?? 0);
  const fraction = digits.slice(point).replace(/0+$/, '');
  const sign = baseUnits.startsWith('-') ? '−' : '';
  return `${sign}${number(BigInt(digits.slice(0, point)))}${fraction && `.${fraction}`}`;
}

/** @param {number} time Unix milliseconds. */
export const moment = (time) => MOMENTS.format(time);

/**
 * @param {number | bigint} amount
 * @param {string} one
 */
export function count(amount, one, many = `${one}s`) {
  return `${number(amount)} ${Number(amount) === 1 ? one : many}`;
}

/** @param {number} time Unix milliseconds. */
export function age(time) {
  const minutes = Math.floor((Date.now() - time) / MINUTE_MS);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : DAYS.format(time);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const minutes = Math.ceil(milliseconds / MINUTE_MS);
  return minutes < 120 ? count(minutes, 'minute') : count(Math.round(minutes / 60), 'hour');
}

/** @param {string} id A txid, or an address with or without its prefix. */
export function abbreviate(id) {
  const bare = id.slice(id.indexOf(':') + 1);
  return `${bare.slice(0, 6)}…${bare.slice(-4)}`;
}

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name `setName` gives `Set name`. */
export function words(name) {
  return capitalize(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

/** @param {unknown} error */
export function explain(error) {
  const message = capitalize(error instanceof Error ? error.message : String(error));
  return /[.?!]$/.test(message) ? message : `${message}.`;
}
