// The choice of how this browser keeps a key.

import { useState } from 'preact/hooks';
import { Choice, Field } from '../ui/fields.jsx';
import { Notice } from '../ui/widgets.jsx';

/** @import { Protection } from './session.js' */

const SHORTEST = 8;
const WAYS = {
  encrypted: 'Encrypted under a passphrase',
  plain: 'Unencrypted: anyone with this browser can use it',
  nowhere: 'Nowhere: forget it when this tab closes or reloads',
};
const INSECURE =
  'browsers encrypt only on pages from https or localhost: open this one that way, or choose another way to keep the key';

/**
 * @param {Protection['keep'][]} ways
 * @returns The fields, and `chosen`, which throws until they are right.
 */
export function useProtection(ways) {
  const [keep, setKeep] = useState('encrypted');
  const [passphrase, setPassphrase] = useState('');
  const [again, setAgain] = useState('');

  /** @returns {Protection} */
  function chosen() {
    if (keep === 'plain' || keep === 'nowhere') return { keep };
    if (!isSecureContext) throw new Error(INSECURE);
    if (passphrase.trim().length < SHORTEST)
      throw new Error(`choose a passphrase of ${SHORTEST} characters or more`);
    if (passphrase.trim() !== again.trim())
      throw new Error('the two passphrases differ: type them again');
    return { keep: 'encrypted', passphrase };
  }

  const secret = { type: 'password', autocomplete: 'new-password' };
  const fields = (
    <>
      <Choice
        legend="Keep the key in this browser"
        choices={ways.map((way) => [way, WAYS[way]])}
        value={keep}
        onValue={setKeep}
      />
      {!isSecureContext && (
        <Notice tone="warning">
          This page came over plain HTTP, so it cannot encrypt, and anyone on the way could have
          changed it. Use it for small amounts only.
        </Notice>
      )}
      {keep === 'encrypted' && (
        <div class="pair">
          <Field
            label="Passphrase"
            {...secret}
            hint={`${SHORTEST} characters or more. Nobody can reset it.`}
            value={passphrase}
            onValue={setPassphrase}
          />
          <Field label="Passphrase again" {...secret} value={again} onValue={setAgain} />
        </div>
      )}
    </>
  );
  return { fields, chosen };
}
