// Drives memo-stage: the real host behind a simulated node. People are numbered from 0, and
// each call returns once the host serves its result.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseAddress } from '../../../pkg/dist/esm/index.js';

const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url));
export const TARGET = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? 'target');

/** A txid as a field. */
export const wire = (txid) => Buffer.from(txid, 'hex').reverse();

export class Stage {
  #process;
  #answers;
  #exit;
  url = '';

  static async start({ isReadOnly = false, hasTokens = false } = {}) {
    const stage = new Stage();
    const flags = [isReadOnly && '--read-only', hasTokens && '--tokens'].filter(Boolean);
    stage.#process = spawn(resolve(TARGET, 'release/memo-stage'), flags, {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    stage.#answers = createInterface({ input: stage.#process.stdout })[Symbol.asyncIterator]();
    stage.#exit = once(stage.#process, 'exit');
    stage.url = (await stage.#answer()).url;
    return stage;
  }

  /** Each field is text or bytes. */
  act(author, code, ...fields) {
    return this.#act(author, code, fields);
  }

  name(author, name) {
    return this.act(author, 0x01, name);
  }

  post(author, text) {
    return this.act(author, 0x02, text);
  }

  reply(author, parent, text) {
    return this.act(author, 0x03, wire(parent), text);
  }

  like(author, post, satoshis, payee) {
    return this.#act(author, 0x04, [wire(post)], satoshis ? { payee, satoshis } : null);
  }

  address(person) {
    return this.#ask({ command: 'address', person });
  }

  /** Sends one transaction with these outputs, each `{ satoshis, script }`. An input is `[txid, vout]`. */
  pay(outputs, inputs = []) {
    return this.#ask({ command: 'pay', outputs, inputs });
  }

  /** A coin for each amount. */
  fund(address, amounts = [1_000_000]) {
    const { script } = parseAddress(address, { network: 'regtest' });
    return this.pay(amounts.map((satoshis) => ({ satoshis, script })));
  }

  /** In hex, and in order of arrival. */
  mempool() {
    return this.#ask({ command: 'mempool' });
  }

  /** In satoshis for 1,000 bytes. */
  setRelayFee(satoshis) {
    return this.#ask({ command: 'setRelayFee', satoshis });
  }

  stopNode() {
    return this.#ask({ command: 'stopNode' });
  }

  startNode() {
    return this.#ask({ command: 'startNode' });
  }

  evict(txid) {
    return this.#ask({ command: 'evict', txid });
  }

  mine(blocks = 1) {
    return this.#ask({ command: 'mine', blocks });
  }

  reorg(depth) {
    return this.#ask({ command: 'reorg', depth });
  }

  withholdBlocks() {
    return this.#ask({ command: 'withholdBlocks' });
  }

  release() {
    return this.#ask({ command: 'release' });
  }

  stopHost() {
    return this.#ask({ command: 'stopHost' });
  }

  startHost() {
    return this.#ask({ command: 'startHost' });
  }

  async close() {
    this.#process.stdin.end();
    await this.#exit;
  }

  #act(author, code, fields, payment = null) {
    const hex = fields.map((field) => Buffer.from(field).toString('hex'));
    return this.#ask({ command: 'act', author, code, fields: hex, payment });
  }

  #ask(command) {
    this.#process.stdin.write(`${JSON.stringify(command)}\n`);
    return this.#answer();
  }

  async #answer() {
    const { done, value } = await this.#answers.next();
    if (done) throw new Error(`memo-stage ended with ${await this.#exit}`);
    return JSON.parse(value);
  }
}
