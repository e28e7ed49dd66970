// Who signed a transaction, and how sure that is.

import { h, icon } from '../ui/dom.js';
import { badge, notice } from '../ui/widgets.js';
import { decodeTransaction } from '../../memo-decoder/slim.js';

/** @import { Inspection } from './inspect.js' */

const VERIFIED =
  'The spent output pays this address, and the input signs every output. That holds if the spent outputs are genuine and a node accepted the transaction: signatures are not checked here.';
const INFERRED =
  'Read from the public key in the unlocking script, which a forger can imitate. Give the spent outputs to verify it.';
const NOBODY =
  'No input both spends a P2PKH output and signs every output, so any action here is credited to nobody.';

/** @param {Inspection & { shape: 'transaction' }} inspection */
export function signerCard({ bytes, network, spent, decoded: { signer, verified } }) {
  const apparent = spent.length > 0 ? decodeTransaction(bytes, { network }).signer : null;
  const [verdict, meaning] = !signer
    ? [badge('danger', 'Nobody'), NOBODY]
    : verified
      ? [badge('good', icon('check'), 'Verified'), VERIFIED]
      : [badge('warning', 'Inferred'), INFERRED];
  return h(
    'section',
    { class: 'signer card stack tight' },
    h('div', { class: 'row apart' }, h('h2', {}, 'Signer'), verdict),
    signer && h('p', { class: 'mono' }, signer),
    h('p', { class: 'muted small' }, meaning),
    apparent !== null &&
      apparent !== signer &&
      notice(
        'danger',
        'Without the spent outputs, it would pass for the work of ',
        h('code', {}, apparent),
        '.',
      ),
  );
}
