// All tokens, and an account's.

import { StatusBadge } from '../feed/entry.jsx';
import { LiveList } from '../feed/live-list.jsx';
import { useLive } from '../host/live.js';
import { link } from '../routes.js';
import { count, number, tokenAmount } from '../ui/format.js';
import { Notice, Tabs } from '../ui/widgets.jsx';
import { Amounts, Ticker } from './label.jsx';
import { OpenSales } from './sales.jsx';

/** @param {import('../routes.js').Route} props */
export function Tokens({ query }) {
  const isSales = query.get('tab') === 'sales';
  return (
    <>
      <h1 class="spoken">{isSales ? 'Open sales' : 'Tokens'}</h1>
      <Tabs
        label="About tokens"
        class="chip"
        links={[
          ['Newest', link('tokens'), !isSales],
          ['For sale', link('tokens', { tab: 'sales' }), isSales],
        ]}
      />
      <ReachNotice />
      {isSales ? <OpenSales /> : <TokenList />}
    </>
  );
}

/** @param {{ group?: string }} props */
export function TokenList({ group }) {
  return (
    <LiveList
      from={(api, options) => api.tokens({ ...options, group })}
      keyOf={(it) => it.id}
      order="newest"
      empty="No tokens yet."
    >
      {(token) => (
        <div class="token-row">
          <p class="row apart">
            <Ticker token={token} />
            <StatusBadge {...token} />
          </p>
          <TokenName {...token} />
          <p class="muted small">
            Supply {tokenAmount(token.supply, token.decimals)} · {count(token.holders, 'holder')}
          </p>
        </div>
      )}
    </LiveList>
  );
}

/** @param {{ address: string }} props */
export function Balances({ address }) {
  return (
    <>
      <ReachNotice />
      <LiveList
        from={(api, options) => api.accountTokens(address, options)}
        keyOf={(it) => it.id}
        order="ranked"
        empty="Holds no tokens."
      >
        {(balance) => (
          <div class="token-row">
            <p class="row apart">
              <Ticker token={balance} />
              <Amounts amounts={balance} token={balance} />
            </p>
            <TokenName {...balance} />
          </div>
        )}
      </LiveList>
    </>
  );
}

/** @param {{ name: string }} props It is never a link, whatever it looks like. */
function TokenName({ name }) {
  return name ? (
    <p class="user-text" dir="auto">
      {name}
    </p>
  ) : null;
}

function ReachNotice() {
  const { value } = useLive((api, signal) => api.tokens({ limit: 1, signal }).page());
  return value?.unknownBelow ? (
    <Notice tone="warning">
      This host starts at block {number(value.unknownBelow)}. Tokens that were made before it are
      unknown here, and not shown.
    </Notice>
  ) : null;
}
