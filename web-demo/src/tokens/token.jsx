// A token's page.

import { StatusBadge } from '../feed/entry.jsx';
import { LiveList } from '../feed/live-list.jsx';
import { displayName } from '../feed/people.jsx';
import { useLive } from '../host/live.js';
import { link } from '../routes.js';
import { abbreviate, age, explain, moment, number, tokenAmount } from '../ui/format.js';
import { Badge, Card, Facts, Heading, Tabs } from '../ui/widgets.jsx';
import { TOKEN_TYPES } from '../vocabulary.js';
import { AddressLink, Amounts, shortTicker } from './label.jsx';
import { TokenList } from './lists.jsx';
import { OpenSales } from './sales.jsx';

/** @import { Token, TokenTransaction } from '#pkg/client.js' */
/** @import { ComponentChildren as Children } from 'preact' */

const GROUP_TYPE = 129;
const KINDS = { GENESIS: 'Made', MINT: 'Minted', SEND: 'Sent', BURN: 'Burned' };

/** @param {import('../routes.js').Route} props */
export function TokenPage({ query }) {
  const { value: token, error } = useLive((api, signal) =>
    api.token(query.get('id') ?? '', { signal }),
  );
  if (!token) return <Heading title="Token">{error ? explain(error) : 'Loading…'}</Heading>;
  const { id } = token;
  /** @type {Record<string, Children>} */
  const lists = {
    Holders: <Holders token={token} />,
    History: <History token={token} />,
    Sales: <OpenSales token={id} />,
    ...(token.type === GROUP_TYPE && { NFTs: <TokenList group={id} /> }),
  };
  const chosen =
    Object.keys(lists).find((it) => it.toLowerCase() === query.get('tab')) ?? 'Holders';
  return (
    <>
      <h1 class="user-text">
        <bdi>{shortTicker(token.ticker)}</bdi> <span class="mono muted">{abbreviate(id)}</span>
      </h1>
      <Summary token={token} />
      <Tabs
        label="About this token"
        class="chip"
        links={Object.keys(lists).map((it) => [
          it,
          link('token', { id, tab: it.toLowerCase() }),
          it === chosen,
        ])}
      />
      {lists[chosen]}
    </>
  );
}

/** @param {{ token: Token }} props */
function Summary({ token }) {
  const { id, name, documentUrl, documentHash, group, decimals } = token;
  /** @type {[string, Children][]} */
  const rows = [
    [
      'Id',
      <a class="mono" href={link('inspect', { txid: id })}>
        {id}
      </a>,
    ],
    ['Ticker', token.ticker && <bdi>{token.ticker}</bdi>],
    ['Name', name && <bdi>{name}</bdi>],
    [
      'Group',
      group && (
        <a class="mono" href={link('token', { id: group })}>
          {group}
        </a>
      ),
    ],
    ['Document', documentUrl && <bdi>{documentUrl}</bdi>],
    ['Its hash', documentHash && <code>{documentHash}</code>],
    ['Supply', tokenAmount(token.supply, decimals)],
    ['Minted', tokenAmount(token.minted, decimals)],
    ['Burned', tokenAmount(token.burned, decimals)],
    ['Minting', token.height !== null && (token.baton ? 'More can be minted' : 'Ended')],
    ['Holders', number(token.holders)],
  ];
  return (
    <Card title={TOKEN_TYPES[token.type] ?? 'Token'} aside={<StatusBadge {...token} />}>
      <Facts rows={rows.filter(([, value]) => value)} />
      <p class="muted small">
        Anyone can reuse a ticker or a name. Only the id tells tokens apart.
      </p>
    </Card>
  );
}

/** @param {{ token: Token }} props */
function Holders({ token }) {
  return (
    <LiveList
      from={(api, options) => api.holders(token.id, options)}
      keyOf={(it) => it.address ?? it.amount}
      order="ranked"
      empty="Nobody holds a mined balance."
    >
      {(holder) => (
        <p class="token-row row apart">
          <span class="ticker">
            {holder.account?.name && <bdi class="name">{displayName(holder.account)}</bdi>}
            <AddressLink address={holder.address} />
          </span>
          <Amounts amounts={holder} token={token} />
        </p>
      )}
    </LiveList>
  );
}

/** @param {{ token: Token }} props */
function History({ token }) {
  return (
    <LiveList
      from={(api, options) => api.tokenTransactions(token.id, options)}
      keyOf={(it) => it.txid}
      order="newest"
      empty="No transactions."
    >
      {(it) => <Movement transaction={it} decimals={token.decimals} />}
    </LiveList>
  );
}

/** @param {{ transaction: TokenTransaction, decimals: number | null }} props */
function Movement({ transaction, decimals }) {
  const { txid, kind, from, outputs, burned, time } = transaction;
  return (
    <div class="token-row">
      <p class="row apart">
        <span class="row">
          <a href={link('inspect', { txid })}>{KINDS[kind]}</a>
          {from && (
            <span>
              by <AddressLink address={from} />
            </span>
          )}
          <time class="muted small" dateTime={new Date(time).toISOString()} title={moment(time)}>
            {age(time)}
          </time>
          {burned !== '0' && <Badge tone="danger">{tokenAmount(burned, decimals)} burned</Badge>}
        </span>
        <StatusBadge {...transaction} />
      </p>
      {outputs.map(({ vout, address, amount, baton }) => (
        <p key={vout} class="small">
          {baton ? 'The baton' : tokenAmount(amount, decimals)} to <AddressLink address={address} />
        </p>
      ))}
    </div>
  );
}
