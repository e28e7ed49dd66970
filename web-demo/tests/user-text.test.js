import assert from 'node:assert/strict';
import test from 'node:test';
import { fileURLToPath } from 'node:url';

import { follow, open, post, shows, startStage } from './support/browser.js';
import { wire } from './support/stage.js';
import { serveFolder } from './support/static-server.js';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b></p>&amp;';
const stage = await startStage();

async function assertNoMarkup(page) {
  assert.equal(await page.locator('main :is(img, b, script)').count(), 0);
}

test('markup stays text wherever it is shown', async (t) => {
  await stage.name(0, MARKUP);
  await stage.act(0, 0x05, MARKUP);
  const txid = await stage.act(0, 0x0c, MARKUP, MARKUP);
  const repost = await stage.act(1, 0x0b, wire(txid), '');
  const poll = await stage.act(0, 0x10, [1], [2], MARKUP);
  await stage.act(0, 0x13, wire(poll), MARKUP);
  const page = await open(t, stage.url);

  assert.equal(await post(page, txid).locator('.name').textContent(), MARKUP);
  assert.equal(await post(page, txid).locator('.post-text').textContent(), MARKUP);
  assert.equal(await post(page, txid).locator('.topic-link').textContent(), `#${MARKUP}`);
  assert.equal(await post(page, repost).locator('.quote .user-text').textContent(), MARKUP);
  assert.equal(await post(page, poll).locator('.poll bdi').textContent(), MARKUP);
  await assertNoMarkup(page);

  for (const [leadsOn, arrived] of [
    ['.name', '.profile'],
    ['.topic-link', 'h1:text-matches("^#")'],
    ['.inspect', '.finding'],
  ]) {
    await post(page, txid).locator(leadsOn).click();
    await shows(page.locator(arrived), MARKUP);
    await assertNoMarkup(page);
  }

  await page.goto(`${stage.url}/#/search?q=${encodeURIComponent(MARKUP)}`);
  await shows(page.locator('h1'), MARKUP);
  await post(page, txid).waitFor();
  await assertNoMarkup(page);
});

test('only http and https URLs become links', async (t) => {
  const text =
    'See https://example.com/a?b=1, (HTTP://example.org/x) javascript:alert(1) data:text/html,x ftp://example.com //example.com https://example.com@example.net/ http://';
  const txid = await stage.post(2, text);
  const body = post(await open(t, stage.url), txid).locator('.post-text');

  assert.equal(await body.textContent(), text);
  const links = await body
    .locator('a')
    .evaluateAll((all) => all.map((it) => [it.href, it.relList.contains('noreferrer')]));
  assert.deepEqual(links, [
    ['https://example.com/a?b=1', true],
    ['http://example.org/x', true],
  ]);
});

test('a picture loads only when the reader asks', async (t) => {
  const pictures = await serveFolder(fileURLToPath(new URL('../assets', import.meta.url)));
  t.after(pictures.close);
  await stage.name(3, 'Dana');
  await stage.act(3, 0x0a, `${pictures.url}/logo.svg`);
  const txid = await stage.post(3, 'with a picture');
  const page = await open(t, stage.url);
  await follow(post(page, txid), 'Dana');
  const offer = page.getByRole('button', {
    name: `Load the picture from ${new URL(pictures.url).host}`,
  });
  await offer.waitFor();
  assert.deepEqual(
    page.requested.filter((url) => !url.startsWith(`${stage.url}/`)),
    [],
  );

  await offer.click();
  await page.locator('.profile img').evaluate((image) => image.decode());
  assert.equal(pictures.requests[0].path, '/logo.svg');
  assert.equal(pictures.requests[0].headers.referer, undefined);

  await stage.act(3, 0x0a, 'javascript:alert(1)');
  await shows(page.locator('.profile'), 'not a web address');
  assert.equal(await page.locator('.profile :is(img, button)').count(), 0);
});
