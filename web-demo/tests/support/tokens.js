// SLP transactions on a stage.

import { parseAddress, toHex } from '../../../pkg/dist/esm/index.js';
import { wire } from './stage.js';

function amount(value) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(BigInt(value));
  return bytes;
}

/** Each field is text or bytes. */
function message(...fields) {
  const pushes = fields.map((it) => Buffer.from(it)).map((it) => [0x4c, it.length, ...it]);
  return `6a04534c5000${toHex(Uint8Array.from([1, 1, ...pushes.flat()]))}`;
}

export const genesisScript = ({ ticker = 'TEA', name = 'Tea', url = '', supply = 1000 } = {}) =>
  message('GENESIS', ticker, name, url, '', [2], '', amount(supply));

async function transfer(stage, script, people, inputs) {
  const outputs = [{ satoshis: 0, script }];
  for (const person of people) {
    const payee = parseAddress(await stage.address(person), { network: 'regtest' });
    outputs.push({ satoshis: 546, script: payee.script });
  }
  return stage.pay(outputs, inputs);
}

/** Makes a token with two decimals, and gives its id. */
export const issue = (stage, owner, details) => transfer(stage, genesisScript(details), [owner]);

/** Spends output 1 of `txid`. Each share is a person and an amount. */
export function send(stage, id, txid, shares) {
  const script = message('SEND', Buffer.from(id, 'hex'), ...shares.map(([, it]) => amount(it)));
  return transfer(
    stage,
    script,
    shares.map(([person]) => person),
    [[txid, 1]],
  );
}

/** Lists output 1 of `txid`. */
export const sell = (stage, seller, txid, price) =>
  stage.act(seller, 0x30, [1], wire(txid), [0, 1], [3], amount(price));
