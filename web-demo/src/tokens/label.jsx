// A token's name and amounts, wherever they appear.

import { link } from '../routes.js';
import { abbreviate, tokenAmount } from '../ui/format.js';
import { Badge } from '../ui/widgets.jsx';

/** @import { TokenAmounts, TokenLabel } from '#pkg/client.js' */

const TICKER_LETTERS = 10;

/**
 * Short, and without white space, so that it cannot pass for another token's ticker and id.
 *
 * @param {string} ticker
 */
export function shortTicker(ticker) {
  const letters = [...ticker.trim().replace(/\s+/g, '_')];
  const shown = letters.slice(0, TICKER_LETTERS).join('');
  return letters.length > TICKER_LETTERS ? `${shown}…` : shown || 'No ticker';
}

/**
 * Anyone may take any ticker, so the id is always beside it.
 *
 * @param {{ token: TokenLabel }} props
 */
export function Ticker({ token: { id, ticker } }) {
  return (
    <span class="ticker">
      <a class="name" href={link('token', { id })}>
        <bdi>{shortTicker(ticker)}</bdi>
      </a>
      <span class="mono muted" title={id}>
        {abbreviate(id)}
      </span>
    </span>
  );
}

/** @param {{ amounts: TokenAmounts, token: TokenLabel }} props */
export function Amounts({ amounts: { amount, pendingAmount }, token: { decimals } }) {
  return (
    <span class="row">
      {pendingAmount !== '0' && (
        <Badge tone="warning">
          {pendingAmount.startsWith('-') ? '' : '+'}
          {tokenAmount(pendingAmount, decimals)} pending
        </Badge>
      )}
      <strong>{tokenAmount(amount, decimals)}</strong>
    </span>
  );
}

/** @param {{ address: string | null }} props */
export function AddressLink({ address }) {
  if (!address) return <span class="muted">No address</span>;
  return (
    <a class="mono" title={address} href={link('account', { address, tab: 'tokens' })}>
      {abbreviate(address)}
    </a>
  );
}
