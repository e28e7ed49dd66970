// An output's locking script: a Memo action, an SLP message, a payment, or anything else.

import { count, words } from '../ui/format.js';
import { Reader, bigEndian, displayHash, toHex } from './reader.js';
import { OP_RETURN, walkScript } from './script.js';
import { opensAsSlp, walkSlp } from './slp.js';
import { walkToken } from './token.js';
import { FIELD_NOTES } from '../vocabulary.js';
import { actionLayouts, addressFromScript } from '#pkg/slim.js';

/** @import { ActionLayout, DecodedScript, Network } from '#pkg/slim.js' */
/** @import { Meaning, Section } from './reader.js' */
/** @typedef {{ decoded: DecodedScript, network: Network }} Context */

const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });
/** `OP_RETURN`, a push of two bytes, and those two. */
const MEMO_OPENING_BYTES = 4;

/**
 * @param {Uint8Array} bytes
 * @param {Context} context
 * @returns {Generator<Section>}
 */
export function* mapScript(bytes, context) {
  const reader = new Reader(bytes);
  walkLockingScript(reader, 0, context);
  yield reader.section('Script');
}

/**
 * @param {Reader} reader Ends where the script does.
 * @param {number} vout
 * @param {Context} context
 */
export function walkLockingScript(reader, vout, { decoded, network }) {
  walkToken(reader);
  const action = decoded.actions.find((it) => it.vout === vout);
  const error = decoded.errors.find((it) => it.vout === vout);
  const code = (action ?? error)?.code;
  if (!code) {
    if (vout === 0 && opensAsSlp(reader)) walkSlp(reader);
    else walkOtherScript(reader, network);
    return;
  }

  const layout = actionLayouts().find((it) => it.code === code);
  reader.within(MEMO_OPENING_BYTES, () => {
    walkScript(reader, () => ({
      kind: layout ? 'code' : 'fault',
      label: 'Memo code',
      value: `${code}: ${layout ? words(layout.action) : 'unknown'}`,
      note: '6d marks the output as Memo, and the next byte picks the action.',
    }));
  });
  /** @type {import('./script.js').DescribePush} */
  const describe = (data, index) => {
    if (!action || !layout) {
      return {
        kind: 'fault',
        label: 'Rejected push',
        value: count(data.length, 'byte'),
        note: `No action: ${error?.message ?? ''}.`,
      };
    }
    // A list is the last field, and takes all the pushes that remain.
    const field = layout.fields[Math.min(index, layout.fields.length - 1)];
    return field ? describeField(field, data, action) : plainData();
  };
  walkScript(reader, describe, { pushesOnly: true });
}

/**
 * @param {ActionLayout['fields'][number]} field
 * @param {Uint8Array} data
 * @param {object} action
 * @returns {Meaning}
 */
function describeField({ name, kind }, data, action) {
  const [label, note] = [words(name), FIELD_NOTES[name] ?? ''];
  switch (kind) {
    case 'nonEmptyText':
    case 'text':
    case 'optionalText':
      return {
        kind: 'text',
        label,
        value: UTF8.decode(data) || '(empty)',
        note: `${note} In UTF-8.`,
      };
    case 'wireTxid':
      return {
        kind: 'reference',
        label,
        value: displayHash(data),
        note: `${note} Its bytes are the reverse of what explorers print.`,
      };
    case 'displayTxid':
      return {
        kind: 'reference',
        label,
        value: toHex(data),
        note: `${note} Unlike most, it is in the order that explorers print.`,
      };
    case 'address':
      return {
        kind: 'account',
        label,
        value: 'address' in action ? String(action.address) : '',
        note: `${note} Only its hash is written.`,
      };
    case 'byte':
    case 'vout':
      return { kind: 'number', label, value: String(bigEndian(data)), note };
    case 'items':
      return { kind: 'data', label, note };
    case 'signatures':
      return { kind: 'signature', label, note };
  }
}

/**
 * @param {Reader} reader
 * @param {Network} network
 */
function walkOtherScript(reader, network) {
  const address =
    reader.peek(1)[0] === OP_RETURN ? null : addressFromScript(reader.peek(), { network });
  const note = 'The hash of the key or script that can spend this output.';
  walkScript(reader, () =>
    address ? { kind: 'account', label: 'Payee', value: address, note } : plainData(),
  );
}

/** @returns {Meaning} */
function plainData() {
  return { kind: 'data', label: 'Data', note: 'Not a field of any Memo action.' };
}
