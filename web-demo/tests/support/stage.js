// Drives memo-stage: the real host behind a simulated node. People are numbered from 0, and
// each call returns once the host serves its result.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url));
export const TARGET = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? 'target');

/** A txid as a field. */
export const wire = (txid) => Buffer.from(txid, 'hex').reverse();

export class Stage {
  #process = spawn(resolve(TARGET, 'release/memo-stage'), { stdio: ['pipe', 'pipe', 'inherit'] });
  #answers = createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
  #exit = once(this.#process, 'exit');
  url = '';

  static async start() {
    const stage = new Stage();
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
