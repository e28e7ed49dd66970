// Points the feed at a host.

import { h } from '../ui/dom.js';
import { webUrl } from '../ui/user-text.js';
import { labelled } from '../ui/widgets.js';
import { OWN_ORIGIN } from './connection.js';

/** @import { Connection } from './connection.js' */

/** @param {Connection} connection */
export function hostForm(connection) {
  const input = h('input', {
    inputmode: 'url',
    autocomplete: 'url',
    spellcheck: 'false',
    autocapitalize: 'off',
    placeholder: 'http://127.0.0.1:5021',
  });
  input.value = connection.url === OWN_ORIGIN ? '' : connection.url;
  input.addEventListener('input', () => {
    input.setCustomValidity('');
  });

  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = input.value.trim() || OWN_ORIGIN;
    const url = webUrl(typed.includes('://') ? typed : `${location.protocol}//${typed}`);
    if (url) {
      connection.moveTo(url.origin + url.pathname.replace(/\/+$/, ''));
      return;
    }
    input.setCustomValidity('Give an http or https address, with no user name.');
    input.reportValidity();
  };
  return h(
    'form',
    { class: 'host-form', onsubmit },
    labelled('Address of a host', input),
    h('button', { class: 'button primary' }, 'Connect'),
  );
}
