// The bar at the top. On a phone its first links move to the bottom, and its tools to the footer.

import { address, balance } from './account/session.js';
import { UnreadBadge } from './feed/notifications.jsx';
import { hostUrl, status } from './host/connection.js';
import { ConnectionBadge } from './host/status.jsx';
import { link, route } from './routes.js';
import { count } from './ui/format.js';
import { Icon } from './ui/icon.jsx';
import { theme, toggleTheme } from './ui/theme.js';

const SECTIONS = ['notifications', 'wallet', 'inspect', 'compose'];

/** @param {string} section */
function to(section) {
  const { page } = route.value;
  const isCurrent = section === (SECTIONS.includes(page) ? page : '');
  return {
    href: link(section),
    'aria-current': isCurrent ? /** @type {const} */ ('page') : undefined,
  };
}

export function Tools() {
  return (
    <nav class="tools" aria-label="Tools">
      <a {...to('inspect')}>Inspector</a>
      <a {...to('compose')}>Composer</a>
      {status.value && <a href={`${hostUrl.value}/v1/docs`}>API</a>}
    </nav>
  );
}

/** @param {{ onSkip: () => void }} props */
export function Bar({ onSkip }) {
  return (
    <header class="bar">
      <button type="button" class="button skip" onClick={onSkip}>
        Skip to content
      </button>
      <div class="bar-content">
        <a class="brand" href={link('')}>
          <img src="assets/logo.svg" alt="" width="28" height="28" />
          Memo
        </a>
        <nav class="sections" aria-label="Sections">
          <a {...to('')} href={link(address.value ? 'home' : '')}>
            <Icon name="home" />
            Feed
          </a>
          {address.value && (
            <a {...to('notifications')}>
              <Icon name="bell" />
              Notifications
              <UnreadBadge key={address.value} address={address.value} />
            </a>
          )}
          <a {...to('wallet')}>
            <Icon name="person" />
            Account
            {balance.value !== null && (
              <span class="badge wide-only" id="balance">
                {count(balance.value, 'sat')}
              </span>
            )}
          </a>
        </nav>
        <Tools />
        <div id="connection" role="status">
          <ConnectionBadge />
        </div>
        <button
          type="button"
          class="button square"
          aria-label="Dark theme"
          aria-pressed={theme.value === 'dark'}
          onClick={toggleTheme}
        >
          <Icon name="moon" />
        </button>
      </div>
    </header>
  );
}
