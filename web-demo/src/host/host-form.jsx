// Points the page at a host.

import { useState } from 'preact/hooks';
import { link } from '../routes.js';
import { EXACT, Field } from '../ui/fields.jsx';
import { useSubmit } from '../ui/hooks.js';
import { webUrl } from '../ui/user-text.jsx';
import { Failure, Heading } from '../ui/widgets.jsx';
import { OWN_ORIGIN, hostUrl, moveTo } from './connection.js';

export function HostForm() {
  const [text, setText] = useState(hostUrl.value === OWN_ORIGIN ? '' : hostUrl.value);
  const { onSubmit, error } = useSubmit(() => {
    const typed = text.trim() || OWN_ORIGIN;
    const url = webUrl(typed.includes('://') ? typed : `${location.protocol}//${typed}`);
    if (!url) throw new Error('give an http or https address, with no user name');
    moveTo(url.origin + url.pathname.replace(/\/+$/, ''));
  });
  return (
    <form class="stack tight" onSubmit={onSubmit}>
      <div class="inline-form">
        <Field
          label="Address of a host"
          {...EXACT}
          inputMode="url"
          placeholder="http://127.0.0.1:5021"
          value={text}
          onValue={setText}
        />
        <button class="button primary">Connect</button>
      </div>
      <Failure error={error} />
    </form>
  );
}

export function ConnectPrompt() {
  const reason =
    hostUrl.value === OWN_ORIGIN
      ? 'This page came from a plain file server.'
      : `${hostUrl.value} answers, but not as memo-host does.`;
  return (
    <div class="invitation card stack">
      <Heading title="Connect to a host">
        The live feed comes from a running memo-host. {reason}
      </Heading>
      <HostForm />
      <p class="muted">
        The <a href={link('inspect')}>inspector</a> and the <a href={link('compose')}>composer</a>{' '}
        need no host.
      </p>
    </div>
  );
}
