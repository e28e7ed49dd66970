// All that the inspector shows of a transaction, script or block.

import { useMemo, useState } from 'preact/hooks';
import { mapBlockHeader } from '../bytes/block.js';
import { mapScript } from '../bytes/output.js';
import { mapTransaction } from '../bytes/transaction.js';
import { ByteMap } from '../bytes/view.jsx';
import { abbreviate, capitalize, count, moment, number, words } from '../ui/format.js';
import { useBatches, useFocus } from '../ui/hooks.js';
import { Button, Card, Facts } from '../ui/widgets.jsx';
import { Findings } from './findings.jsx';
import { SignerCard } from './signer.jsx';
import { SlpCard } from './slp.jsx';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { BlockTransaction, DecodedBlock } from '#pkg/slim.js' */
/** @import { Inspection } from './inspect.js' */

const TRANSACTIONS_AT_ONCE = 50;

/** @param {{ inspection: Inspection }} props */
export function Report({ inspection }) {
  return (
    <div class="columns even">
      <div class="stack">
        {inspection.shape === 'block' ? (
          <BlockCard {...inspection.decoded} />
        ) : (
          <>
            <SlpCard inspection={inspection} />
            <Findings {...inspection.decoded} />
          </>
        )}
        {inspection.shape === 'transaction' && <SignerCard {...inspection} />}
      </div>
      <BytesCard inspection={inspection} />
      {inspection.shape === 'block' && <TransactionsCard block={inspection} />}
    </div>
  );
}

/** @param {Inspection} inspection */
export function summary({ shape, decoded }) {
  const found =
    'transactions' in decoded
      ? count(decoded.transactions.length, 'Memo transaction')
      : `${count(decoded.actions.length, 'action')} and ${count(decoded.errors.length, 'error')}`;
  return `A ${shape} with ${found}`;
}

/** @param {Inspection} inspection */
function sectionsOf(inspection) {
  switch (inspection.shape) {
    case 'transaction':
      return mapTransaction(inspection.bytes, inspection);
    case 'script':
      return mapScript(inspection.bytes, inspection);
    case 'block':
      return mapBlockHeader(inspection.bytes).values();
  }
}

/** @param {{ inspection: Inspection }} props */
function BytesCard({ inspection }) {
  const { shape, bytes, decoded } = inspection;
  const sections = useMemo(() => sectionsOf(inspection), [decoded]);
  return (
    <Card
      title={`${capitalize(shape)}, ${count(bytes.length, 'byte')}`}
      class="tight"
      aside={<span class="muted small">Point at a field, or use the arrow keys</span>}
    >
      {'txid' in decoded && <Facts rows={[['Txid', <code>{decoded.txid}</code>]]} />}
      <ByteMap bytes={bytes} sections={sections} />
      <Disclosure title="JSON">
        {() => <pre class="source">{JSON.stringify(decoded, null, 2)}</pre>}
      </Disclosure>
    </Card>
  );
}

/** @param {DecodedBlock} props */
function BlockCard({ hash, time, transactionCount, transactions }) {
  return (
    <Card title="Summary">
      <Facts
        rows={[
          ['Hash', <code>{hash}</code>],
          ['Time', moment(time)],
          ['Transactions', number(transactionCount)],
          ['With Memo', number(transactions.length)],
        ]}
      />
    </Card>
  );
}

/** @param {{ block: Inspection & { shape: 'block' } }} props */
function TransactionsCard({
  block: {
    bytes,
    network,
    decoded: { transactions },
  },
}) {
  const { shown, newest, more } = useBatches(
    useMemo(() => transactions.values(), [transactions]),
    TRANSACTIONS_AT_ONCE,
  );
  /** @type {(decoded: BlockTransaction, index: number) => Children} */
  const row = (decoded, index) => {
    const { txid, actions, errors, offset, size } = decoded;
    const names = new Set([...actions.map((it) => it.action), ...errors.map((it) => it.error)]);
    const title = (
      <>
        <code class="muted">{abbreviate(txid)}</code> {[...names].map(words).join(', ')}
      </>
    );
    return (
      <Disclosure
        key={offset}
        title={title}
        class="memo-transaction"
        takesFocus={index > 0 && index === newest}
      >
        {() => (
          <Report
            inspection={{
              shape: 'transaction',
              bytes: bytes.subarray(offset, offset + size),
              network,
              spent: [],
              decoded,
            }}
          />
        )}
      </Disclosure>
    );
  };
  return (
    <Card title="Memo transactions" class="tight">
      <div>
        {transactions.length === 0 ? <p class="muted">This block has none.</p> : shown.map(row)}
      </div>
      {more && <Button onClick={more}>Show more</Button>}
    </Card>
  );
}

/** @param {{ title: Children, class?: string, takesFocus?: boolean, children: () => Children }} props The content is made while it is open. */
function Disclosure({ title, class: className, takesFocus = false, children }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class={className} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary ref={useFocus(takesFocus)}>{title}</summary>
      {isOpen && children()}
    </details>
  );
}
