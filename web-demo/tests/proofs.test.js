import assert from 'node:assert/strict';
import test from 'node:test';

import { txidOf } from '../../pkg/tests/support/proofs.js';
import { fundedWallet, post as publish } from '../../pkg/tests/support/wallet.js';
import { open, post, press, shows, startStage } from './support/browser.js';

const stage = await startStage();
const alice = await fundedWallet(stage);
const { txid } = await publish(alice, 'I do not agree');
await stage.mine();
const reply = await alice.publish({ action: 'reply', parent: txid, text: 'Not at all' });

/** `lies` has, for a part of a URL, what to replace in its replies. */
async function verify(t, id, lies = {}, shownId = id) {
  const page = await open(t, 'about:blank');
  for (const [part, [from, to]] of Object.entries(lies)) {
    await page.route(`**/v1/${part}**`, async (route) => {
      const response = await route.fetch();
      await route.fulfill({
        response,
        status: 200,
        body: (await response.text()).replaceAll(from, to),
      });
    });
  }
  await page.goto(`${stage.url}/#/post?txid=${id}`);
  await press(post(page, shownId), 'Verify');
  return page.getByRole('dialog');
}

async function failing(...how) {
  const dialog = await verify(...how);
  await shows(dialog.getByRole('status'), 'Do not trust this post');
  return dialog;
}

const states = (dialog) =>
  dialog.locator('.steps li').evaluateAll((all) => all.map((it) => it.className).join(' '));

test('an honest post passes each step, and the limits are said', async (t) => {
  const dialog = await verify(t, txid);
  await shows(dialog.getByRole('status'), 'its author signed this post, and it was mined');
  assert.equal(await states(dialog), 'passed passed passed passed passed passed');
  await shows(dialog, new RegExp(`${alice.address}.*test chain.*best chain.*left out`, 's'));

  const pending = await verify(t, reply.txid);
  await shows(pending.getByRole('status'), 'not mined yet');
  assert.equal(await states(pending), 'passed passed passed passed');
});

test('a host that alters a text is caught, also if it alters the proof to match', async (t) => {
  const [said, shown] = ['I do not agree', 'I do now agree'];
  const dialog = await verify(t, txid, { 'posts/': [said, shown] });
  await shows(dialog.getByRole('status'), 'Do not trust this post');
  await shows(dialog.getByRole('status'), `${alice.address} signed is: ${said}`);
  await shows(dialog.locator('.failed'), 'a text that was not signed');

  const hex = [said, shown].map((it) => Buffer.from(it).toString('hex'));
  const proof = await (await fetch(`${stage.url}/v1/proofs/${txid}`)).json();
  const transaction = proof.transaction.replace(...hex);
  const forged = JSON.stringify({ parents: proof.parents, block: null, transaction });
  const lies = { 'posts/': [said, shown], 'proofs/': [/^.*$/gs, forged] };
  assert.equal(await states(await failing(t, txid, lies)), 'failed skipped skipped skipped');

  lies['posts/'] = [
    new RegExp(`${said}|${txid}`, 'g'),
    (it) => (it === txid ? txidOf(transaction) : shown),
  ];
  const thorough = await failing(t, txid, lies, txidOf(transaction));
  assert.equal(await states(thorough), 'passed passed failed skipped');

  const quoting = await verify(t, reply.txid, { 'posts/': [said, shown] });
  await shows(quoting.locator('.failed'), 'the post that it quotes');
});

test('a post that nobody signed fails, and one without a proof is not called false', async (t) => {
  const unsigned = await stage.post(1, 'its signature only looks right');
  await shows((await verify(t, unsigned)).locator('.failed'), 'signature is not valid');

  const { txid: fresh } = await publish(await fundedWallet(stage), 'unlucky');
  await stage.mine();
  await stage.stopNode();
  t.after(() => stage.startNode());
  await shows((await verify(t, fresh)).getByRole('status'), /Not verified.*cannot supply block/s);
});
