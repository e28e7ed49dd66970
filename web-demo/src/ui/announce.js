// Toasts, and announcements for screen readers.

import { signal } from '@preact/signals';

const LEAST_MS = 2500;
const MS_PER_CHARACTER = 60;
let toastTimer = 0;

export const announcement = signal('');
export const toastText = signal(/** @type {string | null} */ (null));

/** @param {string} message For screen readers only. */
export function announce(message) {
  announcement.value = message;
}

/** @param {string} message */
export function toast(message) {
  toastText.value = message;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(
    () => (toastText.value = null),
    LEAST_MS + MS_PER_CHARACTER * message.length,
  );
}
