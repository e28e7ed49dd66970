// The example bot, from the tarball, killed at seeded moments of its requests.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp } from 'node:fs/promises';
import { test } from 'node:test';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { ROOT } from './support/data.js';
import { Project } from './support/project.js';
import { fundedWallet } from './support/wallet.js';

const POSTS = 16;
/** It dies before or after its nth request or rename, and is never told that it has liked a post. */
const SABOTEUR = `
  import fs from 'node:fs';
  import { syncBuiltinESMExports } from 'node:module';
  let left = Number(process.env.LIFE);
  const risk = () => (--left === 0 ? process.kill(process.pid, 'SIGKILL') : idle.refresh());
  const [realFetch, rename] = [fetch, fs.renameSync];
  globalThis.fetch = async (url, init) => {
    risk();
    const reply = await realFetch(url, init);
    risk();
    return url.pathname.startsWith('/v1/posts/') ? Response.json({ liked: false }) : reply;
  };
  fs.renameSync = (...names) => (risk(), rename(...names), risk());
  syncBuiltinESMExports();
  // A run with nothing to do ends once the stream has been quiet for a while.
  const idle = setTimeout(() => process.exit(), 2000);
`;

test('a bot that is killed at random pays each tip exactly once', async (t) => {
  const [project, stage] = await Promise.all([Project.create(), Stage.start()]);
  t.after(() => Promise.all([project.remove(), stage.close()]));
  await cp(`${ROOT}examples/tip-bot.js`, project.path('tip-bot.js'));
  await project.write('saboteur.js', SABOTEUR);
  const [bot, memo] = [await fundedWallet(stage), new MemoClient(stage.url)];
  for (const person of [0, 1])
    await bot.publish({ action: 'follow', address: await stage.address(person) });
  const run = async (life) => {
    const env = { WIF: bot.wif, LIFE: life };
    const options = { cwd: project.folder, env, stdio: ['ignore', 'ignore', 'inherit'] };
    const child = spawn(
      process.execPath,
      ['--import', './saboteur.js', 'tip-bot.js', stage.url],
      options,
    );
    const [code] = await once(child, 'exit');
    assert.ok(!code);
    return code === null;
  };
  const tipped = async () =>
    (await memo.accountActions(bot.address, { action: 'like', limit: 100 }).page()).items;

  await run(0);
  const posts = [];
  let [seed, kills] = [1, 0];
  while (posts.length < POSTS || (await tipped()).length < POSTS) {
    if (posts.length < POSTS) {
      for (const author of [0, 1])
        posts.push(await stage.post(author, `post ${posts.length} #TipMe`));
      await stage.post(2, '#tipme, a stranger');
      await stage.post(0, 'no tag');
      await stage.mine();
    }
    seed = (seed * 48_271) % 2_147_483_647;
    kills += await run(5 + (seed % 20));
    assert.ok(kills < 500);
  }
  await run(0);
  await stage.mine();
  assert.ok(kills >= 10, `${kills} kills`);
  assert.deepEqual(
    (await tipped()).map((it) => [it.post, it.satoshis]).sort(),
    posts.map((it) => [it, 1000]).sort(),
  );
});
