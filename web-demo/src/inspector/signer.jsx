// Who signed a transaction, and how sure that is.

import { decodeTransaction } from '#pkg/slim.js';
import { Icon } from '../ui/icon.jsx';
import { Badge, Card, Notice } from '../ui/widgets.jsx';

/** @import { Inspection } from './inspect.js' */

const VERIFIED =
  'The spent output pays this address, and the input signs every output. That holds if the spent outputs are genuine and a node accepted the transaction: signatures are not checked here.';
const INFERRED =
  'Read from the public key in the unlocking script, which a forger can imitate. Give the spent outputs to verify it.';
const NOBODY =
  'No input both spends a P2PKH output and signs every output, so any action here is credited to nobody.';

/** @param {Inspection & { shape: 'transaction' }} props */
export function SignerCard({ bytes, network, spent, decoded: { signer, verified } }) {
  const apparent = spent.length > 0 ? decodeTransaction(bytes, { network }).signer : null;
  const [verdict, meaning] = !signer
    ? [<Badge tone="danger">Nobody</Badge>, NOBODY]
    : verified
      ? [
          <Badge tone="good">
            <Icon name="check" />
            Verified
          </Badge>,
          VERIFIED,
        ]
      : [<Badge tone="warning">Inferred</Badge>, INFERRED];
  return (
    <Card title="Signer" class="signer tight" aside={verdict}>
      {signer && <p class="mono">{signer}</p>}
      <p class="muted small">{meaning}</p>
      {apparent !== null && apparent !== signer && (
        <Notice tone="danger">
          Without the spent outputs, it would pass for the work of <code>{apparent}</code>.
        </Notice>
      )}
    </Card>
  );
}
