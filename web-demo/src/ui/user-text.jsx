// What strangers wrote. It stays text, and only http and https URLs become links.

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

/** @param {{ text: string | null, class?: string }} props */
export function UserText({ text, class: more = '' }) {
  if (!text) return null;
  const parts = text.split(URL_PATTERN).map((part, index) => {
    const url = index % 2 === 1 && webUrl(part);
    return url ? (
      <a href={url.href} target="_blank" rel="noopener noreferrer nofollow ugc">
        {part}
      </a>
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
