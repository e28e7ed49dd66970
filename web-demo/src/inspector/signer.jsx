// Who signed a transaction, and how sure that is.

import { decodeTransaction } from '#pkg/slim.js';
import { loadVerifier } from '../proofs/verifier.js';
import { useResult } from '../ui/hooks.js';
import { Icon } from '../ui/icon.jsx';
import { Badge, Card, Notice } from '../ui/widgets.jsx';

/** @import { Inspection } from './inspect.js' */

const PROVEN =
  'Its signature was checked in this page: this address’s key signed every output. That does not show that it was sent or mined.';
const VERIFIED =
  'The spent output pays this address, and the input signs every output. That holds if the spent outputs are genuine and a node accepted the transaction. Its signature is not proven: that needs one input, a coin without tokens and a usual fee.';
const INFERRED =
  'Read from the public key in the unlocking script, which a forger can imitate. Its signature is not proven: that needs one input, a coin without tokens and a usual fee. Give the spent outputs to verify it.';
const NOBODY =
  'No input both spends a P2PKH output and signs every output, so any action here is credited to nobody.';

/** @param {Inspection & { shape: 'transaction' }} props */
export function SignerCard({ bytes, network, spent, decoded: { signer, verified } }) {
  const apparent = spent.length > 0 ? decodeTransaction(bytes, { network }).signer : null;
  const { value: author, error } = useResult(
    async () => (signer ? (await loadVerifier()).verifyAuthor(bytes, { network }) : null),
    [bytes, network, signer],
  );
  const good = (/** @type {string} */ label) => (
    <Badge tone="good">
      <Icon name="check" />
      {label}
    </Badge>
  );
  const [verdict, meaning] = !signer
    ? [<Badge tone="danger">Nobody</Badge>, NOBODY]
    : author === undefined && !error
      ? [<Badge>Checking</Badge>, 'Checking its signature…']
      : author === signer
        ? [good('Proven'), PROVEN]
        : verified
          ? [good('Verified'), VERIFIED]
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
