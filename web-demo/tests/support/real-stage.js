// The host behind a real node on regtest, which `BITCOIND` names. `ELECTRUMX` names ElectrumX's server.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { addressFromScript } from '../../../pkg/dist/esm/index.js';
import { Stage, TARGET } from './stage.js';

const { BITCOIND, ELECTRUMX } = process.env;
const MINER = addressFromScript(`76a914${'77'.repeat(20)}88ac`, { network: 'regtest' });
const COINBASE_MATURITY = 100;
const PATIENCE_MS = 60_000;

/** Where posting is tested. A real one is skipped unless its programs are named. */
export const SETTINGS = [
  { name: 'a simulated node', start: () => Stage.start() },
  { name: 'a real node alone', skip: !BITCOIND && 'set BITCOIND', start: () => RealStage.start() },
  {
    name: 'a real node and Electrum server',
    skip: !(BITCOIND && ELECTRUMX) && 'set BITCOIND and ELECTRUMX',
    start: () => RealStage.start({ hasElectrum: true }),
  },
];

export class RealStage {
  #processes = [];
  #folder;
  #rpc;
  url = '';

  static async start({ hasElectrum = false, hasIndex = hasElectrum } = {}) {
    const stage = new RealStage();
    await stage.#start(hasElectrum, hasIndex).catch(async (error) => {
      await stage.close();
      throw error;
    });
    return stage;
  }

  async call(method, ...params) {
    const headers = { authorization: `Basic ${btoa('memo:secret')}` };
    const reply = await fetch(this.#rpc, {
      method: 'POST',
      headers,
      body: JSON.stringify({ id: 0, method, params }),
    });
    const { result, error } = await reply.json();
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** With a block's reward. */
  async fund(address) {
    await this.call('generatetoaddress', 1, address);
    await this.mine(COINBASE_MATURITY);
    await until(async () => (await this.#get(`coins/${address}`)).items.length > 0);
  }

  async mine(blocks = 1) {
    const hash = (await this.call('generatetoaddress', blocks, MINER)).at(-1);
    await until(async () => (await this.#get('status')).hash === hash);
  }

  async close() {
    for (const { child, exit } of this.#processes.reverse()) {
      child.kill('SIGKILL');
      await exit;
    }
    await rm(this.#folder, { recursive: true });
  }

  async #start(hasElectrum, hasIndex) {
    const folder = (this.#folder = await mkdtemp(join(tmpdir(), 'memo-real-')));
    const [rpc, zmq, electrum, port] = await freePorts(4);
    const topics = ['rawtx', 'hashtx', 'hashblock'].map(
      (it) => `-zmqpub${it}=tcp://127.0.0.1:${zmq}`,
    );
    const settings = [
      '-regtest',
      '-listen=0',
      '-connect=0',
      '-dnsseed=0',
      '-expire=0',
      '-acceptnonstdtxn=0',
    ];
    const access = [
      '-rpcbind=127.0.0.1',
      '-rpcallowip=127.0.0.1',
      `-rpcport=${rpc}`,
      '-rpcuser=memo',
      '-rpcpassword=secret',
    ];
    this.#run(BITCOIND, [
      `-datadir=${folder}`,
      `-txindex=${Number(hasIndex)}`,
      ...settings,
      ...access,
      ...topics,
    ]);
    this.#rpc = `http://127.0.0.1:${rpc}`;
    await until(() => this.call('generatetoaddress', 1, MINER));
    if (hasElectrum) {
      this.#run(ELECTRUMX, [], {
        COIN: 'BitcoinCash',
        NET: 'regtest',
        DAEMON_URL: `http://memo:secret@127.0.0.1:${rpc}`,
        DB_DIRECTORY: folder,
        DB_ENGINE: 'leveldb',
        SERVICES: `tcp://127.0.0.1:${electrum}`,
        PEER_DISCOVERY: 'off',
        ALLOW_ROOT: '1',
        COST_SOFT_LIMIT: '0',
        COST_HARD_LIMIT: '0',
      });
    }
    this.#run(join(TARGET, 'release/memo-host'), ['run'], {
      RPC_PORT: rpc,
      RPC_IP: '127.0.0.1',
      RPC_USER: 'memo',
      RPC_PASS: 'secret',
      ZMQ_PORT: zmq,
      PORT: port,
      START_BLOCK_HEIGHT: '1',
      BROADCAST: 'true',
      ...(hasElectrum && { ELECTRUM: `tcp://127.0.0.1:${electrum}` }),
    });
    this.url = `http://127.0.0.1:${port}`;
    await until(async () => (await this.#get(`coins/${MINER}`)).items);
  }

  #run(program, flags, env) {
    const child = spawn(program, flags, {
      cwd: this.#folder,
      env: { ...process.env, ...env },
      stdio: 'ignore',
    });
    this.#processes.push({ child, exit: once(child, 'exit') });
  }

  async #get(path) {
    return (await fetch(`${this.url}/v1/${path}`)).json();
  }
}

/** A failure counts as "not yet". */
export async function until(check) {
  let cause;
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(50)) {
    cause = undefined;
    if (await check().catch((error) => void (cause = error))) return;
  }
  throw new Error(`this never held: ${check}`, { cause });
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
