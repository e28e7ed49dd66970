// Tags, mentions, dates, activity, links, statistics and waiting.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';

import { parseAddress, toBytes } from '../../pkg/dist/esm/index.js';
import { post as publish, fundedWallet } from '../../pkg/tests/support/wallet.js';
import { txidOf } from '../../pkg/tests/support/proofs.js';
import { findMarks } from '../src/ui/marks.js';
import { follow, open, post, press, shows, startStage, vanishes } from './support/browser.js';
import { until } from './support/real-stage.js';

const stage = await startStage();
const [alice, bob] = [await stage.address(0), await stage.address(1)];
await stage.name(1, 'Bob');
const tagged = await stage.post(0, `#Tea with ${bob}, see https://example.com/#top`);
const plain = await stage.post(1, 'no tag');
await stage.like(1, tagged, 5000, 0);
const request = await stage.act(0, 0x20, toBytes(parseAddress(bob, { network: 'regtest' }).hash));
await stage.act(1, 0x21, toBytes(request));
await stage.mine();

test('the page marks the tags that the index finds', () => {
  const cases = JSON.parse(readFileSync(new URL('../../tests/data/tags.json', import.meta.url)));
  const fold = ({ value }) => value.normalize('NFKC').toUpperCase().toLowerCase();
  for (const [text, tags] of cases)
    assert.deepEqual([...new Set(findMarks(text).map(fold))], tags, text);
});

test('a tag and a mention are links, and a list has dates and a feed', async (t) => {
  const page = await open(t, stage.url, { timezoneId: 'UTC' });
  await shows(page.locator('.sidebar section'), 'This week’s tags#tea1 post');
  await follow(post(page, tagged), bob);
  await shows(page.locator('h1'), 'Bob');
  await page.goBack();
  await follow(post(page, tagged), '#Tea');
  await shows(page.locator('h1'), 'Posts with #Tea');
  const day = (await post(page, tagged).locator('time').getAttribute('datetime')).slice(0, 10);
  assert.equal(await post(page, plain).count(), 0);
  const feed = await page.getByRole('link', { name: 'Atom feed' }).getAttribute('href');
  assert.match(await (await fetch(feed)).text(), new RegExp(`<feed .*${tagged}`, 's'));

  await page.getByText('Dates').click();
  await page.getByLabel('To', { exact: true }).fill('2019-01-01');
  await press(page, 'Show');
  await shows(page.locator('.empty'), 'No posts on these days');
  for (const label of ['To', 'From']) await page.getByLabel(label, { exact: true }).fill(day);
  await press(page, 'Show');
  await post(page, tagged).waitFor();
});

test('a profile has its activity, its links and their posts', async (t) => {
  const page = await open(t, `${stage.url}/#/account?address=${bob}`);
  await follow(page, 'Include the posts of its linked accounts');
  await post(page, tagged).waitFor();
  await follow(page, 'Leave out the posts of its linked accounts');
  await vanishes(post(page, tagged));
  await follow(page, 'Activity');
  await shows(page.locator('article'), /Like.*5,000 sats/);
  assert.equal(await page.locator('article').count(), 4);
  await follow(page, 'Links');
  await shows(post(page, request), 'ChildActive');
});

test('the statistics have totals, a chart and the top accounts', async (t) => {
  const page = await open(t, `${stage.url}/#/stats`);
  await shows(page.locator('.totals'), /Actions6Posts2.*Accounts2Satoshis tipped5,000/);
  await page.getByLabel('Chart').selectOption('tips');
  await shows(page.locator('figcaption'), /Satoshis tipped each day.*5,000/);
  await page.getByLabel('Ranked by').selectOption('tips');
  await shows(page.locator('.list > li'), '5,000 sats in tips');
  assert.equal(await page.locator('.list .mono').getAttribute('title'), alice);
});

test('the inspector waits for a transaction that has not arrived', async (t) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const relay = async (send, url) => (
    url.pathname.endsWith('broadcast') && (await released),
    send()
  );
  const wallet = await fundedWallet(stage, undefined, { relay });
  const sending = publish(wallet, 'on its way');
  await until(async () => wallet.sent.length > 0);
  const page = await open(t, `${stage.url}/#/inspect?txid=${txidOf(wallet.sent[0])}`);
  await press(page, 'Wait for it to arrive');
  await shows(page.locator('.empty'), 'Waiting');
  release();
  await sending;
  await shows(page.locator('.finding'), 'on its way');
});
