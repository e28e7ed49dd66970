// The account's page: making or bringing one, and then its coins, profile and key.

import { useEffect, useRef } from 'preact/hooks';
import { Avatar, Identity } from '../feed/people.jsx';
import { canPost, network, state, status } from '../host/connection.js';
import { ConnectPrompt } from '../host/host-form.jsx';
import { useLive } from '../host/live.js';
import { HostProblem, ReadOnlyNotice } from '../host/status.jsx';
import { ProfileButtons } from '../posting/profile-forms.jsx';
import { link } from '../routes.js';
import { UserText } from '../ui/user-text.jsx';
import { Card, Heading, Tabs } from '../ui/widgets.jsx';
import { BackupCard } from './backup.jsx';
import { CreateForm } from './create.jsx';
import { FundsCard, Payments } from './funds.jsx';
import { ImportForm } from './import.jsx';
import { KeysCard } from './keys.jsx';
import { account, isLocked, wallet } from './session.js';
import { UnlockForm } from './unlock.jsx';

/** @param {import('../routes.js').Route} props */
export function AccountView({ query }) {
  const address = account.value?.address;
  const heading = useRef(/** @type {HTMLHeadingElement | null} */ (null));
  // The form that had the focus is gone.
  useEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  }, [address, isLocked.value]);
  if (state.value === 'absent') return <ConnectPrompt />;
  const notices = (
    <>
      <HostProblem />
      {status.value && !canPost.value && <ReadOnlyNotice />}
    </>
  );
  if (!network.value)
    return (
      <div class="stack">
        <h1>Your account</h1>
        {notices}
        <p class="empty">Waiting for the host to name its network…</p>
      </div>
    );
  if (!address) {
    const isImport = query.get('step') === 'import';
    return (
      <div class="stack narrow">
        <Heading title={isImport ? 'Bring your account' : 'Create an account'}>
          An account is a key that stays in this browser. There is nobody to sign up with.
        </Heading>
        {notices}
        <Tabs
          label="Ways to an account"
          links={[
            ['Create an account', link('wallet'), !isImport],
            ['Bring your account', link('wallet', { step: 'import' }), isImport],
          ]}
        />
        {isImport ? <ImportForm /> : <CreateForm />}
      </div>
    );
  }
  const mnemonic = wallet.value?.mnemonic;
  return (
    <div class="stack" key={address}>
      <h1 ref={heading} tabIndex={-1}>
        Your account
      </h1>
      {notices}
      {isLocked.value && (
        <div class="card attention">
          <UnlockForm />
        </div>
      )}
      {mnemonic && !account.value?.isBackedUp && <BackupCard mnemonic={mnemonic} />}
      <div class="columns even">
        <FundsCard address={address} />
        <div class="stack">
          <ProfileCard address={address} />
          <KeysCard />
          <Payments address={address} />
        </div>
      </div>
    </div>
  );
}

/** @param {{ address: string }} props */
function ProfileCard({ address }) {
  const { value: account } = useLive((api, signal) => api.account(address, { signal }));
  if (!account) return null;
  return (
    <Card title="Profile" class="tight">
      <div class="entry bare">
        <Avatar author={account} />
        <div class="entry-body">
          <p class="byline">
            <Identity author={account} />
          </p>
          <UserText text={account.profile} />
        </div>
      </div>
      <ProfileButtons account={account} />
    </Card>
  );
}
