// Choices that outlast a visit, where the browser allows storage at all.

/** @typedef {'theme' | 'host'} Preference */

/** @param {Preference} name */
export function loadPreference(name) {
  try {
    return localStorage.getItem(`memo-${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {Preference} name
 * @param {string | null} value
 */
export function savePreference(name, value) {
  try {
    if (value === null) localStorage.removeItem(`memo-${name}`);
    else localStorage.setItem(`memo-${name}`, value);
  } catch {
    // The choice then holds for this visit only.
  }
}
