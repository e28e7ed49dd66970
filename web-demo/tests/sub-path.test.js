// A host that a proxy has put under a path.

import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { follow, open, post, press, shows, startStage } from './support/browser.js';
import { serveUnder } from './support/static-server.js';

const stage = await startStage();
const proxy = await serveUnder('/memo', stage.url);
const root = `${proxy.url}/memo/`;
after(proxy.close);

test('the page reads, listens and decodes there', async (t) => {
  const page = await open(t, root);
  await shows(page.locator('#connection'), 'Live');
  await shows(post(page, await stage.post(0, 'under a path')), 'Pending');
  await follow(page, 'Inspector');
  await press(page, 'Poll');
  await shows(page.locator('.finding'), 'Tea or coffee?');
  await follow(page, 'API');
  await page.waitForURL(`${root}v1/docs`);
  assert.deepEqual(
    page.requested.filter((url) => !url.startsWith(root)),
    [],
  );
});

test('the reference links to its own host, at each of its addresses', async (t) => {
  for (const path of ['v1', 'v1/', 'v1/docs', 'v1/docs/']) {
    const page = await open(t, root + path);
    const links = await page.$$eval('a:not([href^="#"])', (all) => all.map((it) => it.href));
    assert.ok(links.includes(`${root}v1/openapi.json`) && links.includes(`${root}v1/posts`), path);
    assert.deepEqual(
      links.filter((url) => !url.startsWith(`${root}v1/`)),
      [],
    );
  }
  const url = `${root}v1/openapi.json`;
  const { servers } = await (await fetch(url)).json();
  assert.equal(new URL(servers[0].url, url).href, root);
});
