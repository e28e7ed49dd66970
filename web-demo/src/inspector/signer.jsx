// Who signed a transaction, and how sure that is.

import { decodeTransaction } from '#pkg/slim.js';
import { client } from '../host/live.js';
import { loadVerifier } from '../proofs/verifier.js';
import { useResult } from '../ui/hooks.js';
import { Icon } from '../ui/icon.jsx';
import { Badge, Card, Notice } from '../ui/widgets.jsx';

/** @import { Inspection } from './inspect.js' */

const PROVEN =
  'Its signature was checked in this page: this address’s key signed every output. That does not show that it was sent or mined.';
const UNPROVEN =
  'Its signature is not proven: it may be false, or it has several inputs, a coin with tokens or an unusual fee.';
const MATCHED = `The spent output pays this address, and the input claims to sign every output. That holds if the spent outputs are genuine and a node accepted the transaction. ${UNPROVEN}`;
const INFERRED = `Read from the public key in the unlocking script, which a forger can imitate. ${UNPROVEN} Give the spent outputs to check whose coin it spends.`;
const NOBODY =
  'No input both spends a P2PKH output and signs every output, so any action here is credited to nobody.';

/** @param {Inspection & { shape: 'transaction' }} props */
export function SignerCard({ bytes, network, spent, isFromHost, decoded }) {
  const { txid, signer, verified } = decoded;
  const apparent = spent.length > 0 ? decodeTransaction(bytes, { network }).signer : null;
  const { value: author, error } = useResult(async () => {
    if (!signer) return null;
    const { verifyAuthor, verifyProof } = await loadVerifier();
    const found = verifyAuthor(bytes, { network });
    // The txid of what was pasted is sent nowhere.
    if (found || !isFromHost) return found;
    return verifyProof({ ...(await client.peek().proof(txid)), txid }, { network }).author;
  }, [bytes, network, signer, isFromHost]);
  const proven = (
    <Badge tone="good">
      <Icon name="check" />
      Proven
    </Badge>
  );
  const [verdict, meaning] = !signer
    ? [<Badge tone="danger">Nobody</Badge>, NOBODY]
    : author === undefined && !error
      ? [<Badge>Checking</Badge>, 'Checking its signature…']
      : author === signer
        ? [proven, PROVEN]
        : verified
          ? [<Badge>Coin matches</Badge>, MATCHED]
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
