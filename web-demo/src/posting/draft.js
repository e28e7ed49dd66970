// What has been typed and not sent. It outlasts a failure, a closed dialog and a reload.

import { address } from '../account/session.js';
import { read, readJson, write, writeJson } from '../ui/storage.js';

/** @typedef {{ key: string, clear: () => void, restore: () => void }} Draft */

/**
 * @template {Record<string, string | string[]>} Fields
 * @param {string} name
 * @param {Fields} blank
 */
export function draftOf(name, blank) {
  const key = `memo-draft-${address.value}-${name}`;
  const load = () => ({ ...blank, ...readJson(key, /** @type {Partial<Fields>} */ ({})) });
  const fields = load();
  const isNow = (/** @type {Fields} */ other) => JSON.stringify(load()) === JSON.stringify(other);
  /** @param {Partial<Fields>} change */
  const set = (change) => {
    writeJson(key, { ...load(), ...change });
    if (isNow(blank)) write(key, null);
  };
  return {
    key,
    fields,
    set,
    /**
     * The props of a `Field`.
     *
     * @param {keyof Fields} field
     */
    bind: (field) => ({
      value: String(fields[field]),
      onValue: (/** @type {string} */ value) =>
        set(/** @type {Partial<Fields>} */ ({ [field]: value })),
    }),
    /** Unless it has changed since `fields` were read, as in another tab. */
    clear: () => void (isNow(fields) && write(key, null)),
    /** Puts `fields` back, unless something new has been typed. */
    restore: () => void (read(key) ?? writeJson(key, fields)),
  };
}
