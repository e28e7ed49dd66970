// Brings an account from its seed phrase or its private key.

import { useState } from 'preact/hooks';
import { displayName } from '../feed/people.jsx';
import { client } from '../host/live.js';
import { link } from '../routes.js';
import { Choice, EXACT, Field } from '../ui/fields.jsx';
import { count } from '../ui/format.js';
import { useFocus, useSubmit } from '../ui/hooks.js';
import { Button, Failure, SubmitButton } from '../ui/widgets.jsx';
import { useProtection } from './protection.jsx';
import { addAccount, loadWalletCode, openWallet } from './session.js';

/** @import { Account } from '#pkg/client.js' */
/** @import { Secret } from './session.js' */
/** @typedef {{ origin: string, secret: Secret, account: Account }} Candidate */

/** No word of a seed phrase is as long as this, and any part of a key that wraps in two is. */
const KEY_PATTERN = /[a-z\d]{20}/i;

export function ImportForm() {
  const [typed, setTyped] = useState({ text: '', path: '', passphrase: '' });
  const [candidates, setCandidates] = useState(/** @type {Candidate[] | null} */ (null));
  const { onSubmit, isBusy, error } = useSubmit(async () => setCandidates(await find(typed)));
  if (candidates) return <ChoiceForm candidates={candidates} onBack={() => setCandidates(null)} />;
  /** @param {keyof typeof typed} name */
  const bind = (name) => ({
    ...EXACT,
    value: typed[name],
    onValue: (/** @type {string} */ value) => setTyped({ ...typed, [name]: value }),
  });
  return (
    <form class="card stack" onSubmit={onSubmit}>
      <Field
        label="Seed phrase or private key (WIF)"
        rows={3}
        required
        hint="It stays in this browser. Only its addresses are looked up."
        {...bind('text')}
      />
      <details class="small">
        <summary>More about a seed phrase</summary>
        <div class="pair">
          <Field label="Path, if it is unusual" placeholder="m/44'/145'/0'/0/0" {...bind('path')} />
          <Field label="Extra word, if it has one" {...bind('passphrase')} />
        </div>
      </details>
      <Failure error={error} />
      <div class="row">
        <SubmitButton isWaiting={isBusy}>Find the account</SubmitButton>
      </div>
    </form>
  );
}

/**
 * Wallets put the key at different places under a seed phrase, so each is looked up.
 *
 * @param {{ text: string, path: string, passphrase: string }} typed
 * @returns {Promise<Candidate[]>}
 */
async function find({ text, path, passphrase }) {
  const { PATHS } = await loadWalletCode();
  const paths = path.trim()
    ? { 'Your path': path }
    : { 'Most wallets': PATHS.default, 'PSF’s wallet': PATHS.psf, 'memo.cash': PATHS.memoCash };
  /** @type {[string, Secret][]} */
  const secrets = KEY_PATTERN.test(text)
    ? [['Private key', { wif: text }]]
    : Object.entries(paths).map(([origin, path]) => [origin, { mnemonic: text, path, passphrase }]);
  return Promise.all(
    secrets.map(async ([origin, secret]) => ({
      origin,
      secret,
      account: await client.value.account((await openWallet(secret)).address),
    })),
  );
}

/** @param {Account} account */
const isUsed = ({ name, counts }) => name !== null || Object.values(counts).some(Boolean);

/** @param {{ candidates: Candidate[], onBack: () => void }} props */
function ChoiceForm({ candidates, onBack }) {
  const [index, setIndex] = useState(
    Math.max(
      candidates.findIndex((it) => isUsed(it.account)),
      0,
    ),
  );
  const protection = useProtection(['encrypted', 'plain', 'nowhere']);
  const form = /** @type {{ current: HTMLFormElement | null }} */ (useFocus());
  const { onSubmit, isBusy, error } = useSubmit(async () => {
    await addAccount(/** @type {Candidate} */ (candidates[index]).secret, protection.chosen(), {
      isBackedUp: true,
    });
    location.replace(link('wallet'));
  });
  /** @param {Candidate} candidate */
  const describe = ({ origin, account }) => (
    <>
      <strong>{origin}:</strong>{' '}
      {isUsed(account) ? (
        <>
          <bdi>{displayName(account)}</bdi>, {count(account.counts.posts, 'post')}
        </>
      ) : (
        'not used on Memo yet'
      )}
      <span class="mono muted block">{account.address}</span>
    </>
  );
  return (
    <form
      class="card stack"
      ref={form}
      tabIndex={-1}
      aria-label="The account that was found"
      onSubmit={onSubmit}
    >
      <Choice
        legend="Account"
        choices={candidates.map((it, at) => [String(at), describe(it)])}
        value={String(index)}
        onValue={(at) => setIndex(Number(at))}
      />
      {protection.fields}
      <Failure error={error} />
      <div class="row">
        <SubmitButton isWaiting={isBusy}>Use this account</SubmitButton>
        <Button onClick={onBack}>Back</Button>
      </div>
    </form>
  );
}
