// The inspector. Decoding is in the page; a host is asked only to look up a txid.

import { link, replaceRoute } from '../routes.js';
import { announce } from '../ui/announce.js';
import { fill, h } from '../ui/dom.js';
import { explain } from '../ui/format.js';
import { button, heading, notice } from '../ui/widgets.js';
import { InspectorForm } from './form.js';
import { inspect, isTxid } from './inspect.js';
import { report, summary } from './report.js';
import { MemoError, toHex } from '../../memo-decoder/slim.js';

/** @import { PageContext } from '../main.js' */

/** @param {PageContext} context */
export function inspectorView({ query, connection, signal }) {
  const origin = h('div', { role: 'status', hidden: true });
  const result = h('div', { class: 'result' });
  const form = new InspectorForm(show);
  let changes = 0;

  /** @returns {import('./inspect.js').Inspection | undefined} */
  function show() {
    changes++;
    origin.hidden = true;
    form.invalid = false;
    if (!signal.aborted) replaceRoute(form.link);
    try {
      const input = form.read();
      if (!input) {
        fill(
          result,
          h(
            'p',
            { class: 'empty' },
            'Its actions, its signer and a map of its bytes will appear here.',
          ),
        );
        return undefined;
      }
      if (!input.shape && isTxid(input.bytes)) {
        offerLookUp(toHex(input.bytes));
        return undefined;
      }
      const inspection = inspect(input.bytes, input.shape, input.options);
      fill(result, report(inspection));
      announce(summary(inspection));
      return inspection;
    } catch (error) {
      fail(error);
      return undefined;
    }
  }

  /** @param {unknown} error */
  function fail(error) {
    form.invalid = true;
    const code = error instanceof MemoError && h('code', {}, ` (${error.code})`);
    fill(result, notice('danger', explain(error), code));
    announce(explain(error));
  }

  /** @param {string} txid */
  function offerLookUp(txid) {
    const message = 'These 32 bytes look like a txid. A host can supply its transaction.';
    fill(
      result,
      h(
        'div',
        { class: 'card row apart' },
        h('p', {}, message),
        button(() => lookUp(txid), 'Look it up'),
      ),
    );
    announce(message);
  }

  /** @param {string} txid */
  async function lookUp(txid) {
    fill(result, h('p', { class: 'empty' }, 'Fetching the transaction…'));
    replaceRoute(link('inspect', { txid }));
    const before = changes;
    const isStale = () => signal.aborted || changes !== before;
    try {
      const [found, { network }] = await Promise.all([
        connection.api.transaction(txid, { signal }),
        connection.api.status({ signal }),
      ]);
      if (isStale()) return;
      const spent = found.spent.map((output) => (output?.script ? output.script : '-')).join(',');
      form.set({ hex: found.raw, spent, network: network ?? '' });
      const decoded = show()?.decoded;
      const agrees =
        decoded &&
        'txid' in decoded &&
        decoded.txid === txid.toLowerCase() &&
        decoded.signer === found.signer;
      const place = found.height === null ? 'pending' : `in block ${found.height}`;
      origin.hidden = false;
      fill(
        origin,
        agrees
          ? notice(
              'good',
              `Fetched from the host, where it is ${place}, and decoded again in this page. The txid and the signer match.`,
            )
          : notice(
              'danger',
              'These bytes do not have the txid or the signer that the host claims.',
            ),
      );
    } catch (error) {
      if (!isStale())
        fill(
          result,
          notice('danger', `The host did not supply this transaction. ${explain(error)}`),
        );
    }
  }

  const txid = query.get('txid');
  form.set(Object.fromEntries(query));
  form.acceptDrops(signal);
  if (txid) void lookUp(txid);
  return h(
    'div',
    { class: 'stack' },
    heading(
      'Inspector',
      'See what every byte means. What you paste is decoded in this page, and sent nowhere.',
    ),
    origin,
    h('div', { class: 'workbench columns even' }, form.element, result),
  );
}
