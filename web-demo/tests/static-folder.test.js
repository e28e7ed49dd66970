// The folder that `make build` leaves, behind a server that is no host.

import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { follow, open, post, press, shows, startStage } from './support/browser.js';
import { TARGET } from './support/stage.js';
import { serveFolder } from './support/static-server.js';

const server = await serveFolder(TARGET);
const url = `${server.url}/web-demo/`;
after(server.close);

test('the inspector and the composer need no host', async (t) => {
  const page = await open(t, url);
  await shows(page.locator('h1'), 'Connect to a host');
  await follow(page, 'Inspector');
  await press(page, 'Poll');
  await shows(page.locator('.finding'), 'Tea or coffee?');

  await follow(page, 'Composer');
  await page.getByRole('textbox', { name: 'Text' }).fill('Hi');
  await shows(page.locator('.script'), /^6a026d02024869$/);
  assert.deepEqual(
    page.requested.filter((it) => !it.startsWith(url)),
    [],
  );
});

test('the feed can be pointed at a host, and remembers it', async (t) => {
  const stage = await startStage(t);
  const page = await open(t, url);
  await shows(page.locator('h1'), 'Connect to a host');
  await page.getByLabel('Address of a host').fill(new URL(stage.url).host);
  await press(page, 'Connect');
  await shows(page.locator('#connection'), 'Live');
  const txid = await stage.post(0, 'from another origin');
  await shows(post(page, txid), 'Pending');

  await page.reload();
  await post(page, txid).waitFor();
  await follow(page, 'API');
  await page.waitForURL(`${stage.url}/v1/docs`);
});

test('the policy holds without the header', async (t) => {
  const page = await open(t, url);
  page.removeAllListeners('console');
  const attempt = page.locator('main').evaluate((main) => {
    main.innerHTML = '<b>markup</b>';
  });
  await assert.rejects(attempt, /TrustedHTML/);
});
