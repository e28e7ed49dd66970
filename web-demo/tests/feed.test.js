import assert from 'node:assert/strict';
import test from 'node:test';

import { follow, open, post, press, shows, startStage, vanishes } from './support/browser.js';
import { wire } from './support/stage.js';

const [ALICE, BOB, CAROL] = [0, 1, 2];

async function watching(t) {
  const stage = await startStage(t);
  const page = await open(t, stage.url);
  await shows(page.locator('#connection'), 'Live');
  return { stage, page };
}

const listed = (page) =>
  page.locator('li:not(.leaving) > article').evaluateAll((all) => all.map((it) => it.dataset.txid));

test('pending posts settle where they stand, with their counts', async (t) => {
  const { stage, page } = await watching(t);
  await shows(page.locator('.empty'), 'No posts yet');
  await stage.name(ALICE, 'Alice');
  const txids = [];
  for (const author of [0, 1, 2, 3, 4]) txids.unshift(await stage.post(author, `post ${author}`));
  const first = post(page, txids.at(-1));
  await stage.like(BOB, txids.at(-1), 5000, ALICE);
  await shows(post(page, txids[0]), 'Pending');
  await shows(first, /Alice.*Name pending.*Pending.*post 0.*0 likes/);
  const [order, link] = [
    await listed(page),
    await first.getByRole('link', { name: 'Inspect' }).elementHandle(),
  ];
  await link.focus();

  await stage.mine();
  await shows(first, /Confirmed.*1 like.*5,000 sats/);
  assert.doesNotMatch(await first.textContent(), /pending/i);
  assert.deepEqual(await listed(page), order);
  assert.deepEqual(order.toSorted(), txids.toSorted());
  assert.ok(await link.evaluate((it) => it === document.activeElement));

  await stage.mine(10);
  await shows(first, 'Final');
});

test('a retracted post vanishes, and a retracted name gives way to the old one', async (t) => {
  const { stage, page } = await watching(t);
  await stage.name(ALICE, 'Alice');
  const kept = await stage.post(ALICE, 'stays');
  await stage.mine();
  const [dropped, rename] = [await stage.post(BOB, 'goes'), await stage.name(ALICE, 'Alicia')];
  await shows(post(page, dropped), 'Pending');
  await shows(post(page, kept).locator('.name'), /^Alicia$/);

  await stage.evict(dropped);
  await vanishes(post(page, dropped));
  await stage.evict(rename);
  await shows(post(page, kept).locator('.name'), /^Alice$/);

  const orphaned = await stage.post(CAROL, 'mined, and then lost');
  await stage.mine();
  await shows(post(page, orphaned), 'Confirmed');
  await stage.reorg(1);
  await vanishes(post(page, orphaned));
  assert.deepEqual(await listed(page), [kept]);
});

test('a thread nests its replies as they come, and says when its post is retracted', async (t) => {
  const { stage, page } = await watching(t);
  const root = await stage.post(ALICE, 'a question');
  await follow(post(page, root), '0 replies');
  await shows(page.locator('.empty'), 'No replies yet');

  const first = await stage.reply(BOB, root, 'first');
  await post(page, first).waitFor();
  const second = await stage.reply(CAROL, root, 'second');
  const nested = await stage.reply(3, first, 'under the first');
  await post(page, nested).waitFor();
  assert.deepEqual(await listed(page), [root, first, nested, second]);
  const indent = async (txid) => (await post(page, txid).locator('.avatar').boundingBox()).x;
  assert.ok((await indent(nested)) > (await indent(first)));

  await stage.evict(root);
  await shows(page.locator('.notice'), 'retracted');
  assert.equal(await post(page, root).isVisible(), false);
});

test('the bars of a poll count mined votes only', async (t) => {
  const { stage, page } = await watching(t);
  await follow(page, 'Polls');
  const poll = await stage.act(ALICE, 0x10, [1], [2], 'Tea or coffee?');
  const tea = await stage.act(ALICE, 0x13, wire(poll), 'Tea');
  const coffee = await stage.act(ALICE, 0x13, wire(poll), 'Coffee');
  const bar = (text) => post(page, poll).getByRole('listitem').filter({ hasText: text });
  await shows(bar('Coffee'), 'Pending');
  await stage.mine();

  for (const [voter, option] of [tea, tea, tea, coffee].entries())
    await stage.act(voter + 1, 0x14, wire(option), '');
  await post(page, await stage.act(BOB, 0x10, [1], [2], 'Sent after the votes')).waitFor();
  await shows(bar('Tea'), '0 votes');
  await stage.mine();
  await shows(bar('Tea'), '3 votes · 75%');
  await shows(bar('Coffee'), '1 vote · 25%');
  assert.match(await bar('Tea').evaluate((it) => getComputedStyle(it).backgroundSize), /^75%/);
});

test('topics, profiles and search lead to their posts', async (t) => {
  const { stage, page } = await watching(t);
  await stage.name(ALICE, 'Alice Gardener');
  await stage.act(ALICE, 0x05, 'I grow tomatoes');
  const inTopic = await stage.act(ALICE, 0x0c, 'garden/2 & 100%?', 'Ripe at last');
  const other = await stage.post(BOB, 'A GARDEN of my own');
  await stage.mine();
  const arrivesAt = async (title, txids) => {
    await shows(page.locator('h1'), title);
    await post(page, txids[0]).waitFor();
    assert.deepEqual(await listed(page), txids);
  };

  await follow(page, 'Topics');
  await page.locator('.entry').getByRole('link', { name: 'garden/2' }).click();
  await arrivesAt('#garden/2 & 100%?', [inTopic]);

  await page.getByRole('searchbox').fill('garden');
  await page.keyboard.press('Enter');
  await arrivesAt('Results for “garden”', [other]);

  await follow(page, 'People');
  await follow(page, 'Alice Gardener');
  await arrivesAt('Alice Gardener', [inTopic]);
  await shows(
    page.locator('.profile'),
    new RegExp(`${await stage.address(ALICE)}I grow tomatoes1 post`),
  );
});

test('older posts come on request, each once, while new ones arrive', async (t) => {
  const stage = await startStage(t);
  const txids = [];
  for (let index = 0; index < 25; index++) txids.unshift(await stage.post(ALICE, `post ${index}`));
  await stage.mine();
  const page = await open(t, stage.url);
  await post(page, txids[0]).waitFor();
  assert.deepEqual(await listed(page), txids.slice(0, 20));

  txids.unshift(await stage.post(BOB, 'newer'));
  await post(page, txids[0]).waitFor();
  assert.deepEqual(await listed(page), txids.slice(0, 21));
  await press(page, 'Show more');
  await post(page, txids.at(-1)).waitFor();
  assert.deepEqual(await listed(page), txids);
  assert.equal(await page.getByRole('button', { name: 'Show more' }).count(), 0);

  await post(page, txids.at(-1)).scrollIntoViewIfNeeded();
  const place = await page.evaluate(() => scrollY);
  await follow(post(page, txids.at(-1)), '0 replies');
  await shows(page.locator('h1'), 'Thread');
  await page.goBack();
  await page.waitForFunction((y) => y > 1000 && Math.abs(scrollY - y) < 2, place);
});

test('"Inspect" decodes the bytes of a post again', async (t) => {
  const { stage, page } = await watching(t);
  const txid = await stage.post(BOB, 'look inside');
  await follow(post(page, txid), 'Inspect');
  await shows(
    page.locator('.notice'),
    /pending, and decoded again in this page\. The txid and the signer match/,
  );
  await shows(page.locator('.finding'), 'look inside');
  await shows(page.locator('.signer'), `Coin matches${await stage.address(BOB)}`);
  assert.match(
    await page.getByLabel('Transaction, script or block').inputValue(),
    /6a026d020b6c6f6f6b/,
  );
});

test('a lost connection is shown, and what was missed is made good', async (t) => {
  const { stage, page } = await watching(t);
  const [mined, dropped] = [
    await stage.post(ALICE, 'mined meanwhile'),
    await stage.post(BOB, 'dropped meanwhile'),
  ];
  await post(page, dropped).waitFor();

  await stage.stopHost();
  await shows(page.locator('#connection'), 'Offline');
  await shows(page.locator('.trouble'), 'connection to the host is lost');
  assert.ok(await post(page, mined).isVisible());
  await stage.evict(dropped);
  await stage.mine();
  const late = await stage.post(CAROL, 'sent meanwhile');

  await stage.startHost();
  await shows(page.locator('#connection'), 'Live');
  await shows(post(page, mined), 'Confirmed');
  await post(page, late).waitFor();
  await vanishes(post(page, dropped));
  assert.deepEqual(await listed(page), [late, mined]);
  assert.ok(await page.locator('.trouble').isHidden());
});

test('a host that is behind shows its progress', async (t) => {
  const stage = await startStage(t);
  await stage.withholdBlocks();
  await stage.stopHost();
  await stage.mine(6);
  await stage.startHost();
  const page = await open(t, stage.url);
  await shows(page.locator('#connection'), 'Syncing');
  assert.equal(await page.getByRole('progressbar').getAttribute('aria-valuetext'), '2 of 8 blocks');

  await stage.release();
  await shows(page.locator('#connection'), 'Live');
  await shows(page.locator('.host'), 'Indexed block7');
  assert.equal(await page.getByRole('progressbar').count(), 0);
});

test('a host that fills in history says how far it is, and for how long yet', async (t) => {
  const { page } = await watching(t);
  let backfill = { from: 1000, to: 101_000, height: 26_000 };
  await page.route('**/v1/status', async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), backfill } });
  });
  await shows(page.locator('.backfill'), /25,000 of 100,000 blocks.*before block 101,001/);
  backfill = { ...backfill, height: 26_001 };
  await shows(page.locator('.backfill'), /about \d+ hours left/);
  await page.unrouteAll({ behavior: 'wait' });
  await vanishes(page.locator('.backfill'));
});

test('a paused feed stands still', async (t) => {
  const { stage, page } = await watching(t);
  await shows(page.locator('.empty'), 'No posts yet');
  await press(page, 'Pause updates');
  await shows(page.locator('#connection'), 'Paused');
  const txid = await stage.post(ALICE, 'waits');
  await shows(page.locator('.host'), 'Pending transactions1');
  assert.equal(await post(page, txid).count(), 0);

  await press(page, 'Resume updates');
  await shows(post(page, txid), 'waits');
});

test('a hidden tab gives its stream up, and has what it missed when it is shown', async (t) => {
  const stage = await startStage(t);
  const page = await open(t, stage.url);
  const hide = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
  await shows(page.locator('#connection'), 'Live');

  const closed = page.waitForEvent('requestfailed', (it) => it.url().includes('/v1/events'));
  await hide(true);
  await closed;
  const txid = await stage.post(0, 'while hidden');
  await hide(false);
  await shows(post(page, txid), 'Pending');
  await shows(page.locator('#connection'), 'Live');
});
