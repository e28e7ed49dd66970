// Showing the key, locking it, and removing it.

import { useContext, useState } from 'preact/hooks';
import { link } from '../routes.js';
import { announce, toast } from '../ui/announce.js';
import { CopyButton } from '../ui/copy.jsx';
import { CloseDialog, openDialog } from '../ui/dialog.jsx';
import { useSubmit } from '../ui/hooks.js';
import { Button, Card, Facts, Failure, Notice, SubmitButton } from '../ui/widgets.jsx';
import { SeedWords } from './backup.jsx';
import { useProtection } from './protection.jsx';
import {
  account,
  changeProtection,
  isLocked,
  lock,
  removeAccount,
  secret,
  wallet,
} from './session.js';

export function KeysCard() {
  const isEncrypted = !!account.value?.encrypted;
  const lockNow = () => {
    lock();
    announce('Locked');
    document.querySelector('main')?.focus();
  };
  return (
    <Card title="Key" class="tight">
      <p class="muted small">
        {isEncrypted
          ? 'It is stored encrypted, and locks when this tab closes or reloads.'
          : 'It is not encrypted.'}{' '}
        No host ever gets it.
      </p>
      <div class="row">
        {wallet.value && (
          <Button onClick={() => openDialog('Your key', <KeyDetails />)}>Show the key</Button>
        )}
        {wallet.value && (
          <Button onClick={() => openDialog('Protect your key', <ProtectionForm />)}>
            {isEncrypted ? 'Change the passphrase' : 'Add a passphrase'}
          </Button>
        )}
        {isEncrypted && !isLocked.value && <Button onClick={lockNow}>Lock</Button>}
        <Button onClick={() => openDialog('Remove the account from this browser', <Removal />)}>
          Remove from this browser
        </Button>
      </div>
    </Card>
  );
}

function KeyDetails() {
  if (!wallet.value || !secret.value) return null;
  const { mnemonic, wif } = wallet.value;
  return (
    <>
      <Notice tone="warning">Whoever sees this can post as you, and take your coins.</Notice>
      {mnemonic && <SeedWords mnemonic={mnemonic} />}
      {'path' in secret.value && (
        <Facts
          rows={[
            ['Path', <code>{secret.value.path}</code>],
            ['Extra word', <code>{secret.value.passphrase || 'None'}</code>],
          ]}
        />
      )}
      <Facts rows={[['Private key', <code translate={false}>{wif}</code>]]} />
      <div class="row">
        <CopyButton what="private key" text={wif} />
      </div>
    </>
  );
}

function ProtectionForm() {
  const [close, protection] = [useContext(CloseDialog), useProtection(['encrypted', 'plain'])];
  const { onSubmit, isBusy, error } = useSubmit(async () => {
    await changeProtection(protection.chosen());
    close();
    toast('Saved');
  });
  return (
    <form class="stack" onSubmit={onSubmit}>
      {protection.fields}
      <Failure error={error} />
      <div class="row">
        <SubmitButton isWaiting={isBusy}>Save</SubmitButton>
      </div>
    </form>
  );
}

function Removal() {
  const close = useContext(CloseDialog);
  const [isSure, setSure] = useState(false);
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    removeAccount();
    close();
    location.hash = link('wallet', { step: 'import' });
  };
  return (
    <form class="stack" onSubmit={onSubmit}>
      <p>
        Its posts and coins stay on the chain. Only its seed phrase or private key can bring it
        back.
      </p>
      {!account.value?.isBackedUp && (
        <Notice tone="danger">You have not backed this account up.</Notice>
      )}
      <label class="check">
        <input type="checkbox" required checked={isSure} onChange={() => setSure(!isSure)} />
        <span>I have its seed phrase or key, or accept losing it</span>
      </label>
      <div class="row">
        <button class="button danger">Remove</button>
      </div>
    </form>
  );
}
