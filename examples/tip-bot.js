// Tips each mined post that has #tipme, if the bot follows its author. However it is stopped, it
// pays each tip once.
//
//   npm install && WIF=YOUR_KEY node tip-bot.js [HOST] [STATE_FILE]

import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { ApiError, MemoClient } from 'memo-decoder/client';
import { Wallet, WalletError } from 'memo-decoder/wallet';

const SATOSHIS = 1000;
const [host = 'http://127.0.0.1:5021', file = 'tip-bot.json'] = process.argv.slice(2);

/** @type {{ checkpoint?: string, outbox?: string }} */
const state = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};

/** A rename leaves the old state or the new one, and never half of it. */
function save() {
  writeFileSync(`${file}.new`, JSON.stringify(state), { flush: true });
  renameSync(`${file}.new`, file);
}

// The wallet keeps a signed tip in its outbox, and sends those same bytes if it is asked again.
// So the outbox is saved before each broadcast, and is emptied on disk only with the checkpoint.
const wallet = await Wallet.fromWif(process.env.WIF ?? '', {
  host,
  storage: {
    getItem: () => state.outbox ?? null,
    setItem: (_, text) => void (state.outbox = text),
  },
  fetch(url, init) {
    if (init.method === 'POST') save();
    return fetch(url, init);
  },
});
const memo = new MemoClient(host, { viewer: wallet.address });

/** @param {string} txid */
async function tip(txid) {
  try {
    // A reorg may bring a post again, and the outbox forgets after a day.
    if ((await memo.post(txid)).liked) return;
    await wallet.tip(txid, SATOSHIS);
    console.log(`tipped ${txid}`);
  } catch (error) {
    const isGone =
      (error instanceof ApiError || error instanceof WalletError) && error.code === 'notFound';
    // On any other failure the bot stops, and its next run begins with this post.
    if (!isGone) throw error;
  }
}

const steps = memo.actions(
  { tag: 'tipme', following: wallet.address },
  { checkpoint: state.checkpoint, onRetry: ({ message }) => console.error(message) },
);
for await (const { name, action, checkpoint } of steps) {
  if (name === 'action') await tip(action.txid);
  state.checkpoint = checkpoint;
  save();
}
