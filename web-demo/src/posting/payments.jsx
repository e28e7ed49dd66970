// Sending an amount, and withdrawing everything.

import { openDialog } from '../ui/dialog.jsx';
import { EXACT, Field } from '../ui/fields.jsx';
import { parseAmount } from './amount.js';
import { draftOf } from './draft.js';
import { OrderForm } from './order-form.jsx';

/** @import { Order } from './orders.js' */

/** @param {string} [address] Whom to pay, if that is settled. */
export function offerSend(address) {
  openDialog('Send', <SendForm to={address} />);
}

export function offerWithdrawal() {
  openDialog('Withdraw all', <WithdrawalForm />);
}

/** @param {string} typed */
export const amountOf = (typed) => (typed.trim() ? parseAmount(typed) : null);

/** @param {{ value: string, onValue: (value: string) => void }} props */
export function AmountField(props) {
  return (
    <Field
      label="Amount in sats"
      inputMode="numeric"
      autocomplete="off"
      hint="At least 546."
      {...props}
    />
  );
}

/** @param {string} typed A wallet's link has its amount and label after a `?`. */
const addressOf = (typed) => typed.replace(/\?.*/s, '').trim();

/** @param {{ to: string | undefined }} props */
function SendForm({ to }) {
  const draft = draftOf(to ? `send-${to}` : 'send', { address: to ?? '', amount: '', text: '' });
  /** @returns {Order | null} */
  const order = () => {
    const [address, satoshis] = [addressOf(draft.fields.address), amountOf(draft.fields.amount)];
    if (!address || satoshis === null) return null;
    return {
      kind: 'publish',
      action: { action: 'send', address, text: draft.fields.text.trim() },
      pay: [{ address, satoshis }],
    };
  };
  /** @param {string} address */
  const onAddress = (address) => {
    const [, coins] = /[?&]amount=([\d.]+)/.exec(address) ?? [];
    draft.set({ address, ...(coins && { amount: `${coins} BCH` }) });
  };
  return (
    <OrderForm order={order} verb="Send" done="Sent" draft={draft}>
      {to ? (
        <p>
          To <span class="mono">{to}</span>
        </p>
      ) : (
        <Field label="To address" {...EXACT} value={draft.fields.address} onValue={onAddress} />
      )}
      <AmountField {...draft.bind('amount')} />
      <Field label="Public note (optional)" dir="auto" autocomplete="off" {...draft.bind('text')} />
    </OrderForm>
  );
}

function WithdrawalForm() {
  const draft = draftOf('withdrawal', { address: '' });
  const address = addressOf(draft.fields.address);
  return (
    <OrderForm
      order={() => (address ? { kind: 'withdraw', address } : null)}
      verb="Withdraw"
      done="Withdrew everything"
      draft={draft}
    >
      <Field
        label="To address"
        {...EXACT}
        hint="Coins that may hold a token stay where they are."
        {...draft.bind('address')}
      />
    </OrderForm>
  );
}
