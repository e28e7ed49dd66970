// Tokens that are for sale.

import { Entry } from '../feed/entry.jsx';
import { LiveList } from '../feed/live-list.jsx';
import { link } from '../routes.js';
import { count, tokenAmount } from '../ui/format.js';
import { Ticker } from './label.jsx';

/** @param {{ token?: string }} props */
export function OpenSales({ token: id }) {
  return (
    <LiveList
      from={(api, options) => api.sales({ ...options, state: 'open', token: id })}
      keyOf={(it) => it.txid}
      order="newest"
      empty="Nothing is for sale."
    >
      {(sale) => (
        <Entry action={sale} kind="Sale by">
          <p class="row">
            Sells <strong>{tokenAmount(sale.amount ?? '0', sale.token?.decimals ?? 0)}</strong>
            {sale.token && <Ticker token={sale.token} />}
            for <strong>{count(sale.price ?? 0, 'sat')}</strong>
            <a class="small" href={link('inspect', { txid: sale.txid })}>
              Inspect
            </a>
          </p>
        </Entry>
      )}
    </LiveList>
  );
}
