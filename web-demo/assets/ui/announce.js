// Toasts, and announcements for screen readers.

import { byId } from './dom.js';

const TOAST_MS = 2500;
let toastTimer = 0;

/** @param {string} message For screen readers only. */
export function announce(message) {
  byId('announcer').textContent = message;
}

/** @param {string} message */
export function toast(message) {
  const element = byId('toast');
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => {
    element.replaceChildren();
  }, TOAST_MS);
}
