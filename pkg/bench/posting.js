// Posting through the host, beside the node's own `sendrawtransaction`. It needs `BITCOIND`.

import { RealStage } from '../../web-demo/tests/support/real-stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { txidOf } from '../src/wallet/transaction.js';
import { fundedWallet, post } from '../tests/support/wallet.js';
import { percentile, timed } from './timing.js';

const ROUNDS = 500;
const BURST = 200;
const MOST_EXTRA_MS = 30;
const LONGEST_BURST_MS = 10_000;

/** In alternating rounds, so that both meet the same machine and the same mempool. */
async function latencies(stage) {
  const [alone, through] = [[], []];
  const relay = async (send, url) => {
    if (!url.pathname.endsWith('/broadcast')) return send();
    const hex = direct.sent.at(-1);
    alone.push(await timed(() => stage.call('sendrawtransaction', hex)));
    return Response.json({ txid: txidOf(hex), visible: false });
  };
  const [direct, wallet] = [
    await fundedWallet(stage, undefined, { relay }),
    await fundedWallet(stage),
  ];
  let hear;
  const heard = (isIt) =>
    new Promise((resolve) => (hear = (event) => isIt(event.data) && resolve()));
  const feed = new MemoClient(stage.url).live({}, { onEvent: (event) => hear?.(event) });
  for (let round = 0; round < ROUNDS; round++) {
    await Promise.all([
      heard(({ text }) => text === `alone ${round}`),
      post(direct, `alone ${round}`),
    ]);
    const arrival = timed(() => heard(({ text }) => text === `through ${round}`));
    await post(wallet, `through ${round}`);
    through.push(await arrival);
  }
  feed.close();
  return { alone, through };
}

async function burst(stage) {
  const wallet = await fundedWallet(stage);
  let receipts;
  const time = await timed(async () => {
    receipts = await Promise.all(
      Array.from({ length: BURST }, (_, index) => post(wallet, `post ${index}`)),
    );
  });
  const { relayfee } = await stage.call('getnetworkinfo');
  const excesses = receipts.map(
    ({ fee }, index) => fee / ((wallet.sent[index].length / 2) * relayfee * 1e5) - 1,
  );
  return { time, excess: Math.max(...excesses) };
}

if (process.env.BITCOIND) {
  const stage = await RealStage.start({ hasElectrum: !!process.env.ELECTRUMX });
  try {
    const { alone, through } = await latencies(stage);
    for (const [name, times] of [
      ['sendrawtransaction alone', alone],
      ['publish to a subscriber', through],
    ]) {
      console.log(
        `${name}: median ${percentile(times, 0.5).toFixed(1)} ms, p99 ${percentile(times, 0.99).toFixed(1)} ms`,
      );
    }
    const { time, excess } = await burst(stage);
    console.log(
      `${BURST} posts at once: ${(time / 1000).toFixed(1)} s, with fees at most ${(100 * excess).toFixed(1)}% above the minimum`,
    );
    if (
      percentile(through, 0.99) - percentile(alone, 0.99) > MOST_EXTRA_MS ||
      time > LONGEST_BURST_MS
    )
      process.exitCode = 1;
  } finally {
    await stage.close();
  }
} else {
  console.log('posting: skipped without BITCOIND');
}
