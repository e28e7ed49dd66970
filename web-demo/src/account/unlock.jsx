import { useState } from 'preact/hooks';
import { announce } from '../ui/announce.js';
import { Field } from '../ui/fields.jsx';
import { useSubmit } from '../ui/hooks.js';
import { Failure, SubmitButton } from '../ui/widgets.jsx';
import { unlock } from './session.js';

/** @param {{ onUnlocked?: () => void }} props */
export function UnlockForm({ onUnlocked }) {
  const [passphrase, setPassphrase] = useState('');
  const { onSubmit, isBusy, error } = useSubmit(async () => {
    await unlock(passphrase);
    announce('Unlocked');
    onUnlocked?.();
  });
  return (
    <form class="stack tight" onSubmit={onSubmit}>
      <div class="inline-form">
        <Field
          label="Passphrase, to unlock your account"
          type="password"
          autocomplete="current-password"
          required
          value={passphrase}
          onValue={setPassphrase}
        />
        <SubmitButton isWaiting={isBusy}>Unlock</SubmitButton>
      </div>
      <Failure error={error} />
    </form>
  );
}
