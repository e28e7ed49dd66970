const CIRCLE = 'M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0';
const PATHS = {
  bell: 'M4 17h16l-2-3V9A6 6 0 0 0 6 9v5zM10 21h4',
  bytes: 'M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14',
  check: 'M4 13l5 5L20 7',
  clock: `${CIRCLE}M12 7v5l3 2`,
  close: 'M6 6l12 12M18 6L6 18',
  coin: `${CIRCLE}M8 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0`,
  copy: 'M9 9h12v12H9zM5 15a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2h8a2 2 0 0 1 2 2',
  file: 'M12 15V4M7 9l5-5 5 5M4 16v4h16v-4',
  heart: 'M12 20l-7.5-7.5a4.8 4.8 0 1 1 7.5-6 4.8 4.8 0 1 1 7.5 6z',
  home: 'M4 20V10l8-7 8 7v10h-5v-6H9v6z',
  minus: 'M7 12h10',
  moon: 'M20 14.5A8.5 8.5 0 1 1 9.5 4 7.5 7.5 0 0 0 20 14.5z',
  pause: 'M8 5v14M16 5v14',
  person: 'M8 7a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21a8 7 0 0 1 16 0',
  play: 'M7 5v14l12-7z',
  poll: 'M4 6h10M4 12h16M4 18h6',
  reply: 'M4 21V7a3 3 0 0 1 3-3h11a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3H8z',
  repost: 'M4 11V7h16l-4-4M20 13v4H4l4 4',
  search: 'M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l5 5',
  shield: 'M12 3l8 3v6c0 4.5-3.2 7.7-8 9-4.8-1.3-8-4.5-8-9V6zM9 12l2 2 4-4',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {{ name: IconName }} props */
export function Icon({ name }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
