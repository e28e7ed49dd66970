// What a script or transaction says about SLP tokens.

import { useMemo } from 'preact/hooks';
import init from '#pkg/generated/slp.js';
import { MemoError } from '#pkg/slim.js';
import { decodeSlp, findSlp } from '#pkg/slp/decode.js';
import { link } from '../routes.js';
import { explain, number } from '../ui/format.js';
import { Badge, Card, Facts, Notice } from '../ui/widgets.jsx';
import { TOKEN_TYPES } from '../vocabulary.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Transaction } from '#pkg/client.js' */
/** @import { SlpMessage } from '#pkg/slp/types.js' */
/** @import { Inspection } from './inspect.js' */

const NOTES = {
  GENESIS: 'Makes a new token, whose id is this transaction’s txid.',
  MINT: 'Adds to a token. It is valid only if an input carries that token’s baton.',
  SEND: 'Moves a token. It is valid only if the inputs carry as much, and any more is burned.',
};

export function loadSlp() {
  return init({ module_or_path: new URL('memo-decoder/generated/memo-slp.wasm', location.href) });
}

/** @param {{ inspection: Inspection }} props */
export function SlpCard({ inspection: { shape, bytes, decoded } }) {
  const found = useMemo(() => {
    try {
      return shape === 'script' ? decodeSlp(bytes) : findSlp(bytes);
    } catch (error) {
      if (!(error instanceof MemoError)) throw error;
      return error.code === 'notSlp' ? null : error;
    }
  }, [decoded]);
  if (!found) return null;
  return found instanceof MemoError ? (
    <Card title="SLP" aside={<Badge tone="danger">{found.code}</Badge>}>
      <p>{explain(found)} Any tokens on its inputs count as burned.</p>
    </Card>
  ) : (
    <Card title="SLP" aside={<Badge>{found.kind}</Badge>}>
      <p class="muted small">{NOTES[found.kind]}</p>
      <Facts
        rows={rowsOf(found, 'txid' in decoded ? decoded.txid : null).filter(([, value]) => value)}
      />
    </Card>
  );
}

/**
 * @param {SlpMessage} message
 * @param {string | null} txid
 * @returns {[string, Children][]}
 */
function rowsOf(message, txid) {
  const id = message.kind === 'GENESIS' ? txid : message.tokenId;
  const genesis = message.kind === 'GENESIS' ? message : null;
  const text = (/** @type {string | undefined} */ value) => value && <bdi>{value}</bdi>;
  const amounts = message.kind === 'SEND' ? message.amounts : [message.amount];
  return [
    ['Type', TOKEN_TYPES[message.tokenType]],
    [
      'Token id',
      id && (
        <a class="mono" href={link('token', { id })}>
          {id}
        </a>
      ),
    ],
    ['Ticker', text(genesis?.ticker)],
    ['Name', text(genesis?.name)],
    ['Document', text(genesis?.documentUrl)],
    ['Decimals', genesis && String(genesis.decimals)],
    ...amounts.map(
      (it, at) =>
        /** @type {[string, Children]} */ ([
          `Output ${at + 1}`,
          `${number(BigInt(it))} in base units`,
        ]),
    ),
    [
      'Baton',
      message.kind !== 'SEND' &&
        (message.batonVout ? `To output ${message.batonVout}` : 'None: minting ends'),
    ],
  ];
}

/** @param {Transaction} props As a host has judged it. */
export function SlpVerdict({ slp, burns = [] }) {
  if (!slp && burns.length === 0) return null;
  const verdict = slp?.valid
    ? 'The host finds its SLP message valid.'
    : slp &&
      explain(
        `The host ${slp.valid === null ? 'cannot judge its SLP message' : 'finds its SLP message invalid'}: ${slp.detail ?? ''}`,
      );
  return (
    <Notice tone={slp?.valid && burns.length === 0 ? 'good' : 'warning'}>
      {verdict}
      {burns.map(({ id, amount, baton }) => (
        <span key={id}>
          {' '}
          It burns{' '}
          {amount !== '0' && `${number(BigInt(amount))} in base units${baton ? ' and ' : ''}`}
          {baton && 'the baton'} of token <code>{id}</code>.
        </span>
      ))}
    </Notice>
  );
}
