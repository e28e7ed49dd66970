// Light or dark: the system's choice until the reader makes another.

import { loadPreference, savePreference } from './preferences.js';

/** @param {HTMLElement} toggle */
export function startTheme(toggle) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const systemTheme = () => (system.matches ? 'dark' : 'light');
  let chosen = loadPreference('theme');

  const apply = () => {
    const theme = chosen ?? systemTheme();
    document.documentElement.dataset['theme'] = theme;
    toggle.setAttribute('aria-pressed', String(theme === 'dark'));
  };
  toggle.addEventListener('click', () => {
    const other = (chosen ?? systemTheme()) === 'dark' ? 'light' : 'dark';
    chosen = other === systemTheme() ? null : other;
    savePreference('theme', chosen);
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
