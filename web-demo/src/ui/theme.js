// Light or dark: the system's choice until the reader makes another.

import { computed, effect, signal } from '@preact/signals';
import { read, write } from './storage.js';

const query = matchMedia('(prefers-color-scheme: dark)');
const isSystemDark = signal(query.matches);
const system = computed(() => (isSystemDark.value ? 'dark' : 'light'));

export const theme = computed(() => read('memo-theme') ?? system.value);

export function toggleTheme() {
  const other = theme.value === 'dark' ? 'light' : 'dark';
  write('memo-theme', other === system.value ? null : other);
}

query.addEventListener('change', () => {
  isSystemDark.value = query.matches;
});
effect(() => {
  document.documentElement.dataset['theme'] = theme.value;
});
