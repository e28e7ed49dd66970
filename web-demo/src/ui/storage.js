// `localStorage` as signals, which other tabs change too. Where the browser allows no storage, a
// value lasts for this visit.

import { signal } from '@preact/signals';

/** @type {Map<string, import('@preact/signals').Signal<string | null>>} */
const values = new Map();

addEventListener('storage', () => {
  for (const [name, value] of values) value.value = load(name);
});

/** @param {string} name */
export const read = (name) => signalOf(name).value;

/**
 * @param {string} name
 * @param {string | null} text
 * @returns Whether it will outlast this visit.
 */
export function write(name, text) {
  signalOf(name).value = text;
  try {
    if (text === null) localStorage.removeItem(name);
    else localStorage.setItem(name, text);
    return true;
  } catch {
    return false;
  }
}

/**
 * @template T
 * @param {string} name
 * @param {T} absent
 * @returns {T}
 */
export const readJson = (name, absent) => JSON.parse(read(name) ?? 'null') ?? absent;

/**
 * @param {string} name
 * @param {unknown} value
 */
export const writeJson = (name, value) => write(name, JSON.stringify(value));

/** @param {string} part Of each name that is to go. */
export function removeAll(part) {
  const names = [...values.keys()];
  try {
    names.push(...Object.keys(localStorage));
  } catch {
    // Then nothing is stored.
  }
  for (const name of names) if (name.includes(part)) write(name, null);
}

/** @param {string} name */
function signalOf(name) {
  const value = values.get(name) ?? signal(load(name));
  values.set(name, value);
  return value;
}

/** @param {string} name */
function load(name) {
  try {
    return localStorage.getItem(name);
  } catch {
    return null;
  }
}
