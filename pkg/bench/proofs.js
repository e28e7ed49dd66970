// Checking proofs in Chromium beside libauth, and serving them. The host's rows need `BITCOIND`.

import { createServer, get } from 'node:http';
import { build } from 'rolldown';
import { RealStage } from '../../web-demo/tests/support/real-stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { launchChromium } from '../tests/support/chromium.js';
import { ROOT } from '../tests/support/data.js';
import {
  coinOf,
  mined,
  pendingProof,
  person,
  postOutput,
  spend,
  txidOf,
} from '../tests/support/proofs.js';
import { percentile, timed } from './timing.js';

const PAGE = 50;
const LOADS = 7;
const BLOCKS = 7;

function report(name, ms, target, beside = '') {
  const verdict =
    target === undefined ? '' : ` (under ${target}: ${ms < target ? 'met' : 'missed'})`;
  console.log(`${name}: ${ms.toFixed(1)} ms${verdict}${beside}`);
}

/** Runs in a new page each time, so nothing is warm. */
async function inPage({ proofs, bare, hopeless }) {
  const { verifyAuthor, verifyProof, libauth } = await import('/bundle.js');
  const options = { network: 'regtest' };
  const time = (work) => {
    const start = performance.now();
    if (!work()) throw new Error(`wrong result: ${work}`);
    return performance.now() - start;
  };
  const byLibauth = (proof) => {
    const [transaction, parent] = [proof.transaction, proof.parents[0]].map((it) =>
      libauth.decodeTransactionUnsafe(libauth.hexToBin(it)),
    );
    const [signature, key] = libauth
      .decodeAuthenticationInstructions(transaction.inputs[0].unlockingBytecode)
      .map((it) => it.data);
    const context = { inputIndex: 0, sourceOutputs: [parent.outputs[1]], transaction };
    const preimage = libauth.generateSigningSerializationBCH(context, {
      coveredBytecode: parent.outputs[1].lockingBytecode,
      signingSerializationType: signature.slice(-1),
    });
    return libauth.secp256k1.verifySignatureDERLowS(
      signature.slice(0, -1),
      key,
      libauth.hash256(preimage),
    );
  };
  return {
    page: time(() => proofs.every((it) => verifyProof(it, options).author)),
    baseline: time(() => proofs.every(byLibauth)),
    bare: time(() => verifyAuthor(bare, options)),
    hopeless: time(() => verifyAuthor(hopeless, options) === null),
  };
}

async function inChromium() {
  const entry = `export * from '${ROOT}pkg/dist/esm/verify.js'; export * as libauth from '${ROOT}node_modules/@bitauth/libauth/build/index.js';`;
  const plugins = [
    {
      name: 'entry',
      resolveId: (id) => (id === 'entry' ? id : null),
      load: (id) => (id === 'entry' ? entry : null),
    },
  ];
  const { output } = await build({ input: 'entry', plugins, write: false, logLevel: 'silent' });
  const server = createServer(({ url }, reply) => {
    const isScript = url === '/bundle.js';
    reply
      .setHeader('content-type', isScript ? 'text/javascript' : 'text/html')
      .end(isScript ? output[0].code : '');
  }).listen(0, '127.0.0.1');
  const post = (fee) =>
    spend([coinOf(person(1))], [postOutput('a post of a usual length, or about')], { fee });
  const inputs = {
    proofs: Array.from({ length: PAGE }, (_, at) =>
      mined(pendingProof([coinOf(person(at + 1))]), { count: 400 }),
    ),
    bare: post(BigInt(post(0n).length / 2 + 2)),
    hopeless: post(50_000n),
  };
  const [browser, runs] = [await launchChromium(), []];
  for (let load = 0; load < LOADS; load++) {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}`);
    runs.push(await page.evaluate(inPage, inputs));
    await page.close();
  }
  await browser.close();
  server.close();
  const median = (name) =>
    percentile(
      runs.map((it) => it[name]),
      0.5,
    );
  report(
    `verifyProof, ${PAGE} posts`,
    median('page'),
    150,
    `; libauth's signatures alone: ${median('baseline').toFixed(1)} ms`,
  );
  report('verifyAuthor, 1 satoshi a byte', median('bare'), 50);
  report('verifyAuthor, hopeless', median('hopeless'), 2000);
}

/** Each block has a post, and 4,000 transactions of about 250 bytes. */
async function fromHost(hasIndex) {
  const stage = await RealStage.start({ hasIndex });
  try {
    const [owner, memo] = [person(1), new MemoClient(stage.url)];
    await stage.fund(owner.address);
    const [reward] = (await memo.coins(owner.address).page()).items;
    const parent = (await memo.rawTransaction(reward.txid, reward)).hex;
    const send = async (hex) => (await stage.call('sendrawtransaction', hex), hex);
    const coin = { lockingBytecode: owner.script, valueSatoshis: 10_000n };
    const split = await send(
      spend([{ owner, parent, vout: 0 }], Array(BLOCKS).fill(coin), { fee: 5000n }),
    );
    // Each has one output. Once that is spent, only its block's height leads a node without an index to it.
    const parents = [];
    for (let vout = 0; vout < BLOCKS; vout++)
      parents.push(await send(spend([{ owner, parent: split, vout }], [])));
    await stage.mine();
    const ask = (txid) =>
      new Promise((resolve, reject) =>
        get(`${stage.url}/v1/proofs/${txid}`, (reply) =>
          reply.resume().on('end', reply.statusCode === 200 ? resolve : reject),
        ),
      );
    const filler = {
      lockingBytecode: Uint8Array.of(0x6a, 48, ...new Uint8Array(48)),
      valueSatoshis: 0n,
    };
    const [cold, cached] = [[], []];
    let change = { owner, parent: split, vout: BLOCKS };
    for (const parent of parents) {
      for (let count = 0; count < 4000; count++)
        change = { owner, parent: await send(spend([change], [filler])), vout: 1 };
      const txid = txidOf(await send(spend([{ owner, parent, vout: 0 }], [postOutput('hello')])));
      await stage.mine();
      cold.push(await timed(() => ask(txid)));
      for (let again = 0; again < 100; again++) cached.push(await timed(() => ask(txid)));
    }
    const node = hasIndex ? 'with -txindex' : 'without it';
    report(
      `a proof from a block of 1 MB, ${node}, median`,
      percentile(cold, 0.5),
      50,
      `; the slowest: ${Math.max(...cold).toFixed(1)} ms`,
    );
    report('a cached proof, p99', percentile(cached, 0.99), 5);
  } finally {
    await stage.close();
  }
}

await inChromium();
if (process.env.BITCOIND) for (const hasIndex of [true, false]) await fromHost(hasIndex);
else console.log('skipped the host’s proofs: set BITCOIND');
