// What strangers wrote. It stays text, and only http and https URLs lead out of the page.

import { link } from '../routes.js';
import { findMarks } from './marks.js';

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

/** @param {{ text: string | null, class?: string, isPost?: boolean }} props A post's tags and addresses are links too. */
export function UserText({ text, class: more = '', isPost = false }) {
  if (!text) return null;
  const parts = text.split(URL_PATTERN).map((part, index) => {
    const url = index % 2 === 1 && webUrl(part);
    return url ? (
      <a href={url.href} target="_blank" rel="noopener noreferrer nofollow ugc">
        {part}
      </a>
    ) : isPost ? (
      withMarks(part)
    ) : (
      part
    );
  });
  return (
    <p class={`user-text ${more}`} dir="auto">
      {parts}
    </p>
  );
}

/** @param {string} text */
function withMarks(text) {
  let reached = 0;
  const parts = findMarks(text).flatMap(({ start, end, kind, value }) => {
    const href =
      kind === 'tag' ? link('tag', { name: value }) : link('account', { address: value });
    const before = text.slice(reached, start);
    reached = end;
    return [before, <a href={href}>{text.slice(start, end)}</a>];
  });
  return [...parts, text.slice(reached)];
}
