// What strangers wrote. It stays text, and only http and https URLs become links.

import { h } from './dom.js';

// Format characters could make a link read as another address than its own.
const URL_PATTERN = /(\bhttps?:\/\/[^\s<>"\p{Cc}\p{Cf}]*[^\s<>"\p{Cc}\p{Cf}.,;:!?')\]])/iu;

/**
 * @param {string} text
 * @returns {URL | null} Null for other schemes, and for `trusted.example@evil.example`.
 */
export function webUrl(text) {
  if (!URL.canParse(text)) return null;
  const url = new URL(text);
  const isWeb = url.protocol === 'https:' || url.protocol === 'http:';
  return isWeb && !url.username && !url.password ? url : null;
}

/** @param {string} text */
export function userText(text, className = '') {
  const parts = text.split(URL_PATTERN).map((part, index) => {
    const url = index % 2 === 1 && webUrl(part);
    const attributes = { target: '_blank', rel: 'noopener noreferrer nofollow ugc' };
    return url ? h('a', { href: url.href, ...attributes }, part) : part;
  });
  return h('p', { class: `user-text ${className}`, dir: 'auto' }, ...parts);
}
