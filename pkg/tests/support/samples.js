// An action of every kind, made from the table of layouts.

import { actionLayouts, addressFromScript } from '../../dist/esm/index.js';

export const txid = Buffer.from(Array.from({ length: 32 }, (_, byte) => byte)).toString('hex');
const SCRIPTS = [`76a914${'ab'.repeat(20)}88ac`, `a914${'cd'.repeat(20)}87`];
export const [address, p2sh] = SCRIPTS.map((script) => addressFromScript(script));

/** With addresses of `network`. */
export function samplesOn(network) {
  const [address, p2sh] = SCRIPTS.map((script) => addressFromScript(script, { network }));
  const values = {
    nonEmptyText: 'Grüße 🌍',
    text: 'text',
    optionalText: 'comment',
    wireTxid: txid,
    displayTxid: txid,
    address,
    byte: 2,
    vout: 258,
    items: [
      { type: 1, txid, vout: 3 },
      { type: 2, amount: '18446744073709551615' },
      { type: 5, address, amount: '546' },
      { type: 6, address: p2sh, amount: '0' },
    ],
    signatures: [
      { signature: '11'.repeat(65), pubkey: `02${'22'.repeat(32)}` },
      { signature: '33'.repeat(65), pubkey: null },
    ],
  };

  return actionLayouts().map((layout) => {
    const fields = layout.fields.map(({ name, kind }) => [name, values[kind]]);
    return { layout, action: { action: layout.action, ...Object.fromEntries(fields) } };
  });
}

export const samples = samplesOn('mainnet');
