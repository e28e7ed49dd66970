// Checks what callers without types may pass as options.

import { ownBytes } from './bytes.js';
import { MemoError, wrongType } from './error.js';

const OPTIONS = ['network', 'spent'];

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * @param {unknown} options
 * @returns {string | undefined}
 */
export function networkOf(options) {
  // A number is the index that `map` passes.
  if (options === undefined || options === null || typeof options === 'number') return undefined;
  if (!isObject(options)) throw wrongType('invalidOption', 'an object', options, 'options');
  // A misspelt `network` would silently mean mainnet.
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown !== undefined) {
    const message = `${unknown} is not an option; these are: ${OPTIONS.join(', ')}`;
    throw new MemoError('invalidOption', message, { field: unknown });
  }
  const network = options.network ?? undefined;
  if (network === undefined || typeof network === 'string') return network;
  throw wrongType('invalidOption', 'a string', network, 'network');
}

/**
 * @param {unknown} spent
 * @returns {(Uint8Array | null)[] | undefined}
 */
export function spentScripts(spent) {
  if (spent === undefined || spent === null) return undefined;
  if (!Array.isArray(spent)) throw wrongType('invalidOption', 'an array', spent, 'spent');
  return Array.from(spent, (/** @type {unknown} */ output, index) => {
    const script = isObject(output) && 'script' in output ? output.script : output;
    return script === undefined || script === null ? null : ownBytes(script, `spent[${index}]`);
  });
}
