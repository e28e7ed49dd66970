// The frame of every form that spends: it shows the cost, sends on request, and says what went wrong.

import { useContext, useEffect, useId, useRef } from 'preact/hooks';
import { textBytesLeft } from '#pkg/slim.js';
import { address, isLocked, wallet, walletError } from '../account/session.js';
import { UnlockForm } from '../account/unlock.jsx';
import { isDecoderReady } from '../decoder.js';
import { canPost } from '../host/connection.js';
import { ReadOnlyNotice } from '../host/status.jsx';
import { link } from '../routes.js';
import { toast } from '../ui/announce.js';
import { CloseDialog } from '../ui/dialog.jsx';
import { count, explain } from '../ui/format.js';
import { useSubmit } from '../ui/hooks.js';
import { Failure, Notice, SubmitButton } from '../ui/widgets.jsx';
import { send } from './orders.js';
import { useQuote } from './quote.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Cost } from '#pkg/wallet/types.js' */
/** @import { Order } from './orders.js' */

/**
 * @typedef {object} Props
 * @property {() => Order | null} order Null until the fields are filled in. It throws if one is wrong.
 * @property {string} verb On the button.
 * @property {string} done Said once it is sent.
 * @property {() => void} [onSent]
 * @property {boolean} [isQuiet] Asks for no passphrase until something is typed.
 * @property {Children} [extra] Beside the button.
 * @property {Children} [children] The fields.
 */

/** @param {Props} props */
export function OrderForm(props) {
  if (!canPost.value) return <ReadOnlyNotice />;
  if (!address.value) {
    return (
      <Notice>
        To take part, <a href={link('wallet')}>create an account</a> or{' '}
        <a href={link('wallet', { step: 'import' })}>bring yours</a>.
      </Notice>
    );
  }
  return <Form {...props} />;
}

/** @param {Props} props */
function Form({ order: makeOrder, verb, done, onSent, isQuiet = false, extra, children }) {
  const [close, costId] = [useContext(CloseDialog), useId()];
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  const { order, fault } = attempt(makeOrder);
  const { cost, error: refusal, isCurrent } = useQuote(order);
  const isReady = !!cost && isCurrent;
  const { onSubmit, isBusy, error, clearError } = useSubmit(async () => {
    if (!order || !isReady || !wallet.value) return;
    const { fee } = await send(wallet.value, order).catch((thrown) => {
      if (!form.current) toast(`${verb} failed, and your draft is kept. ${explain(thrown)}`);
      throw thrown;
    });
    onSent?.();
    close();
    toast(`${done}, for a fee of ${count(fee, 'sat')}`);
  });
  useEffect(clearError, [JSON.stringify(order)]);
  /** @param {KeyboardEvent} event */
  const onKeyDown = ({ key, ctrlKey, metaKey }) => {
    if (key === 'Enter' && (ctrlKey || metaKey)) form.current?.requestSubmit();
  };
  const problem = fault ?? refusal ?? (!wallet.value && walletError.value);
  const focusButton = () =>
    /** @type {HTMLElement | null | undefined} */ (
      form.current?.querySelector('.primary')
    )?.focus();
  return (
    <>
      <form class="order stack tight" ref={form} onSubmit={onSubmit} onKeyDown={onKeyDown}>
        {children}
        <div role="status">{!!problem && <Problem error={problem} />}</div>
        <Failure error={error} />
        <div class="row apart">
          <p class="small muted" id={costId}>
            <BytesLeft order={order} />
            <span class="cost">
              {cost
                ? describe(cost)
                : order && !problem && !isLocked.value && 'Working out the cost…'}
            </span>
          </p>
          <div class="row">
            {extra}
            <SubmitButton isWaiting={!isReady || isBusy} describedBy={costId}>
              {isBusy ? 'Sending…' : verb}
            </SubmitButton>
          </div>
        </div>
      </form>
      {isLocked.value && (order || !isQuiet) && <UnlockForm onUnlocked={focusButton} />}
    </>
  );
}

/** @param {Props['order']} makeOrder */
function attempt(makeOrder) {
  try {
    return { order: makeOrder() };
  } catch (fault) {
    return { order: null, fault };
  }
}

/** @param {Cost} cost */
function describe({ fee, satoshis }) {
  return satoshis > 0
    ? `Pays ${count(satoshis, 'sat')}, and a fee of ${count(fee, 'sat')}`
    : `Costs a fee of ${count(fee, 'sat')}`;
}

/** @param {{ error: unknown }} props */
function Problem({ error }) {
  const isShort = /** @type {{ code?: string }} */ (error).code === 'insufficientFunds';
  return (
    <Notice tone="warning">
      {explain(error)} {isShort && <a href={link('wallet')}>Show its QR code</a>}
    </Notice>
  );
}

/** @param {{ order: Order | null }} props */
function BytesLeft({ order }) {
  const left =
    order?.kind === 'publish' && isDecoderReady.value ? textBytesLeft(order.action) : null;
  if (left === null) return null;
  return (
    <span class={left < 0 ? 'bytes-left over' : 'bytes-left'}>
      {count(Math.abs(left), 'byte')} {left < 0 ? 'over' : 'left'}
    </span>
  );
}
