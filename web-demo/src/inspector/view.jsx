// The inspector. Decoding is in the page; a host is asked only to look up a txid.

import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { ApiError } from '#pkg/client.js';
import { MemoError, toHex } from '#pkg/slim.js';
import { client } from '../host/live.js';
import { link, replaceRoute } from '../routes.js';
import { announce } from '../ui/announce.js';
import { explain } from '../ui/format.js';
import { useResult } from '../ui/hooks.js';
import { Button, Heading, Notice } from '../ui/widgets.jsx';
import { InspectorForm } from './form.jsx';
import { UNKNOWN_OUTPUT, inputFrom, linkTo, readInput } from './input.js';
import { inspect, isTxid } from './inspect.js';
import { Report, summary } from './report.jsx';
import { SlpVerdict } from './slp.jsx';

/** @import { Transaction } from '#pkg/client.js' */
/** @import { Input } from './input.js' */
/** @import { Inspection } from './inspect.js' */
/** @typedef {{ inspection?: Inspection, txid?: string, error?: unknown }} Outcome */

const WAIT_SECONDS = 30;
const LOOKS_LIKE_A_TXID = 'These 32 bytes look like a txid. A host can supply its transaction.';

/** @param {import('../routes.js').Route} props */
export function InspectorView({ query }) {
  const [typed, setTyped] = useState(() => inputFrom(Object.fromEntries(query)));
  const [wanted, setWanted] = useState(query.get('txid'));
  const [waits, setWaits] = useState(0);
  const { value: fetched, error: refusal } = useResult(
    async () => (wanted ? lookUp(wanted, waits > 0) : null),
    [wanted, waits],
  );
  const input = fetched?.input ?? typed;
  const outcome = useMemo(() => decode(input), [input]);
  useLayoutEffect(() => {
    replaceRoute(wanted && !fetched ? link('inspect', { txid: wanted }) : linkTo(input));
    const { inspection, txid, error } = outcome;
    announce(
      inspection ? summary(inspection) : txid ? LOOKS_LIKE_A_TXID : error ? explain(error) : '',
    );
  }, [outcome, wanted]);
  /** @param {Partial<Input>} change */
  const onChange = (change) => {
    setTyped((before) => ({ ...(fetched?.input ?? before), ...change }));
    setWanted(null);
    setWaits(0);
  };
  const waiting = refusal ? (
    <div class="stack">
      <Notice tone="danger">The host did not supply this transaction. {explain(refusal)}</Notice>
      {refusal instanceof ApiError && refusal.code === 'notFound' && (
        <p>
          <Button onClick={() => setWaits(waits + 1)}>Wait for it to arrive</Button>
        </p>
      )}
    </div>
  ) : (
    <p class="empty">
      {waits > 0 ? `Waiting up to ${WAIT_SECONDS} seconds…` : 'Fetching the transaction…'}
    </p>
  );
  return (
    <div class="stack">
      <Heading title="Inspector">
        See what every byte means. What you paste is decoded in this page, and sent nowhere.
      </Heading>
      {wanted && fetched && (
        <div class="stack" role="status">
          <Origin txid={wanted} claim={fetched.claim} decoded={outcome.inspection?.decoded} />
          <SlpVerdict {...fetched.claim} />
        </div>
      )}
      <div class="workbench columns even">
        <InspectorForm input={input} isWrong={!!outcome.error} onChange={onChange} />
        <div class="result">
          {wanted && !fetched ? (
            waiting
          ) : (
            <Result {...outcome} isFromHost={!!fetched} onLookUp={setWanted} />
          )}
        </div>
      </div>
    </div>
  );
}

/**
 * @param {Input} input
 * @returns {Outcome}
 */
function decode(input) {
  try {
    const given = readInput(input);
    if (!given) return {};
    if (!given.shape && isTxid(given.bytes)) return { txid: toHex(given.bytes) };
    return { inspection: inspect(given.bytes, given.shape, given.options) };
  } catch (error) {
    return { error };
  }
}

/**
 * @param {string} txid
 * @param {boolean} waits
 */
async function lookUp(txid, waits) {
  const [claim, { network }] = await Promise.all([
    client.peek().transaction(txid, waits ? { wait: WAIT_SECONDS } : {}),
    client.peek().status(),
  ]);
  const spent = claim.spent.map((output) => output?.script || UNKNOWN_OUTPUT).join(',');
  return { claim, input: inputFrom({ hex: claim.raw, spent, network: network ?? '' }) };
}

/** @param {Outcome & { isFromHost: boolean, onLookUp: (txid: string) => void }} props */
function Result({ inspection, txid, error, isFromHost, onLookUp }) {
  if (inspection) return <Report inspection={{ ...inspection, isFromHost }} />;
  if (txid)
    return (
      <div class="card row apart">
        <p>{LOOKS_LIKE_A_TXID}</p>
        <Button onClick={() => onLookUp(txid)}>Look it up</Button>
      </div>
    );
  if (error)
    return (
      <Notice tone="danger">
        {explain(error)}
        {error instanceof MemoError && <code> ({error.code})</code>}
      </Notice>
    );
  return <p class="empty">Its actions, its signer and a map of its bytes will appear here.</p>;
}

/** @param {{ txid: string, claim: Transaction, decoded: Inspection['decoded'] | undefined }} props */
function Origin({ txid, claim, decoded }) {
  if (
    !decoded ||
    !('txid' in decoded) ||
    decoded.txid !== txid.toLowerCase() ||
    decoded.signer !== claim.signer
  ) {
    return (
      <Notice tone="danger">
        These bytes do not have the txid or the signer that the host claims.
      </Notice>
    );
  }
  const place = claim.height === null ? 'pending' : `in block ${claim.height}`;
  return (
    <Notice tone="good">
      Fetched from the host, where it is {place}, and decoded again in this page. The txid and the
      signer match.
    </Notice>
  );
}
