import { link } from '../routes.js';
import { useSubmit } from '../ui/hooks.js';
import { Failure, SubmitButton } from '../ui/widgets.jsx';
import { useProtection } from './protection.jsx';
import { addAccount, loadWalletCode, openWallet } from './session.js';

export function CreateForm() {
  // A new key that was kept nowhere would be lost before it is written down.
  const protection = useProtection(['encrypted', 'plain']);
  const { onSubmit, isBusy, error } = useSubmit(async () => {
    const chosen = protection.chosen();
    const [{ mnemonic }, { PATHS }] = await Promise.all([openWallet(null), loadWalletCode()]);
    await addAccount({ mnemonic: /** @type {string} */ (mnemonic), path: PATHS.default }, chosen, {
      isBackedUp: false,
    });
    location.replace(link('wallet'));
  });
  return (
    <form class="card stack" onSubmit={onSubmit}>
      {protection.fields}
      <Failure error={error} />
      <div class="row">
        <SubmitButton isWaiting={isBusy}>Create the account</SubmitButton>
      </div>
    </form>
  );
}
