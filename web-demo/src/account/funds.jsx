// The balance, and the ways in and out.

import { useEffect } from 'preact/hooks';
import { Entry, actionKey } from '../feed/entry.jsx';
import { LiveList } from '../feed/live-list.jsx';
import { displayName } from '../feed/people.jsx';
import { canPost } from '../host/connection.js';
import { offerSend, offerWithdrawal } from '../posting/payments.jsx';
import { link } from '../routes.js';
import { CopyButton } from '../ui/copy.jsx';
import { abbreviate, count, explain } from '../ui/format.js';
import { useResult } from '../ui/hooks.js';
import { UserText } from '../ui/user-text.jsx';
import { Button, Card, Notice } from '../ui/widgets.jsx';
import { balance, isLocked, loadWalletCode, refreshBalance, walletError } from './session.js';

/** The stream tells of Memo's actions only, and not of a plain payment. */
const BALANCE_INTERVAL_MS = 3000;
const QUIET_ZONE = 4;

/** @param {{ address: string }} props */
export function FundsCard({ address }) {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refreshBalance(), BALANCE_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  const unknown = isLocked.value ? 'Locked' : walletError.value ? 'Unknown' : 'Counting…';
  return (
    <Card title="Balance" class="funds">
      <p class="amount" role="status">
        {balance.value === null ? unknown : count(balance.value, 'sat')}
      </p>
      {!!walletError.value && canPost.value && (
        <Notice tone="warning">{explain(walletError.value)}</Notice>
      )}
      <QrCode text={address} />
      <p class="mono" id="address">
        {address}
      </p>
      <p class="muted small">
        Send a little Bitcoin Cash to this address. A post costs a few hundred sats, and 1 BCH is
        100,000,000 of them. Coins of 546 sats or less, and coins with tokens, are neither counted
        nor spent.
      </p>
      <div class="row">
        <CopyButton what="address" text={address} />
        {canPost.value && <Button onClick={() => offerSend()}>Send</Button>}
        {canPost.value && <Button onClick={offerWithdrawal}>Withdraw all</Button>}
      </div>
    </Card>
  );
}

/** @param {{ text: string }} props */
function QrCode({ text }) {
  const { value: code } = useResult(
    async () => (await loadWalletCode()).encodeQr(text, { ecc: 'M', border: QUIET_ZONE }),
    [text],
  );
  const squares = code?.data.flatMap((row, y) =>
    row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')),
  );
  const size = code?.size ?? 1;
  return (
    <svg class="qr" role="img" aria-label="QR code of your address" viewBox={`0 0 ${size} ${size}`}>
      <path d={squares?.join('')} />
    </svg>
  );
}

/** @param {{ address: string }} props */
export function Payments({ address }) {
  return (
    <section class="stack tight">
      <h2>Payments with a note</h2>
      <LiveList
        from={(api, options) => api.sends(address, options)}
        keyOf={actionKey}
        order="newest"
        empty="None yet."
      >
        {(send) => (
          <Entry action={send} kind="Payment by">
            <p>
              <strong>{send.satoshis === null ? 'A payment' : count(send.satoshis, 'sat')}</strong>{' '}
              to{' '}
              <a href={link('account', { address: send.address })}>
                <bdi>{send.recipient && displayName(send.recipient)}</bdi>{' '}
                {abbreviate(send.address)}
              </a>
            </p>
            <UserText text={send.text} />
          </Entry>
        )}
      </LiveList>
    </section>
  );
}
