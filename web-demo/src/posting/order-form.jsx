// The frame of every form that spends: it shows the cost, sends on request, and says what went wrong.

import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { textBytesLeft } from '#pkg/slim.js';
import { KEPT_MS } from '#pkg/wallet/outbox.js';
import { address, isLocked, wallet, walletError } from '../account/session.js';
import { UnlockForm } from '../account/unlock.jsx';
import { isDecoderReady } from '../decoder.js';
import { canPost } from '../host/connection.js';
import { ReadOnlyNotice } from '../host/status.jsx';
import { link } from '../routes.js';
import { toast } from '../ui/announce.js';
import { CloseDialog } from '../ui/dialog.jsx';
import { count, explain } from '../ui/format.js';
import { Failure, Notice, SubmitButton } from '../ui/widgets.jsx';
import { useQuote } from './quote.js';
import { forgetUnanswered, send, unansweredIn, underWay } from './sending.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Cost } from '#pkg/wallet/types.js' */
/** @import { Order } from './orders.js' */

/**
 * @typedef {object} Props
 * @property {() => Order | null} order Null until the fields are filled in. It throws if one is wrong.
 * @property {string} verb On the button.
 * @property {string} done Said once it is sent.
 * @property {import('./draft.js').Draft} [draft] Of the fields.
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
function Form({ order: makeOrder, verb, done, draft, isQuiet = false, extra, children }) {
  const [close, costId] = [useContext(CloseDialog), useId()];
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  const [error, setError] = useState(/** @type {unknown} */ (null));
  const { order, fault } = attempt(makeOrder);
  const asked = JSON.stringify(order);
  const name = draft?.key ?? asked;
  const [sending, unanswered] = [underWay.value[name], unansweredIn(name)];
  const quoted = useQuote(order, error);
  // An order that may have been sent can be repeated, even if it has emptied the wallet.
  const repeated =
    unanswered?.order === asked && wallet.value && quoted.error ? unanswered.cost : undefined;
  const [cost, refusal] = repeated ? [repeated] : [quoted.cost, quoted.error];
  const isReady = !!cost && quoted.isCurrent && !sending;
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    if (!order || !cost || !isReady || !wallet.value || underWay.value[name]) return;
    setError(null);
    send(name, { wallet: wallet.value, order, cost, draft, done }).catch((thrown) => {
      if (!form.current) toast(`${verb} failed, and your draft is kept. ${explain(thrown)}`);
    });
  };
  useLayoutEffect(() => void sending?.then(close, setError), [sending]);
  useEffect(() => {
    setError(null);
    if (!order && !fault && unanswered) forgetUnanswered(name);
  }, [asked]);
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
      <form
        class="order stack tight"
        ref={form}
        onSubmit={onSubmit}
        onKeyDown={onKeyDown}
        onBeforeInput={(event) => sending && event.preventDefault()}
      >
        {children}
        <div role="status">{!!problem && <Problem error={problem} />}</div>
        {unanswered && !sending && <Doubt {...unanswered} isSame={unanswered.order === asked} />}
        <Failure error={codeOf(error) === 'unavailable' ? null : error} />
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
            <SubmitButton isWaiting={!isReady} describedBy={costId}>
              {sending ? 'Sending…' : verb}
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

/** @param {unknown} error */
const codeOf = (error) => /** @type {{ code?: string } | null} */ (error)?.code;

/** @param {{ error: unknown }} props */
function Problem({ error }) {
  const code = codeOf(error);
  return (
    <Notice tone="warning">
      {code === 'unavailable'
        ? 'The host or its node does not answer. Your draft is kept; trying again…'
        : explain(error)}{' '}
      {code === 'insufficientFunds' && <a href={link('wallet')}>Show its QR code</a>}
    </Notice>
  );
}

/** @param {import('./sending.js').Unanswered & { isSame: boolean }} props */
function Doubt({ time, isSame }) {
  const advice =
    isSame && Date.now() - time < KEPT_MS
      ? 'Try again when you like: unchanged, it will not be sent twice.'
      : 'Look at your profile first, since sending now would be a second one.';
  return (
    <p class="notice danger" role="alert">
      The host did not answer, so this may have been sent. {advice}
    </p>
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
