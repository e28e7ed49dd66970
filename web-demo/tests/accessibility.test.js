import assert from 'node:assert/strict';
import test from 'node:test';

import axe from 'axe-core';

import { parseAddress, toBytes } from '../../pkg/dist/esm/index.js';
import { follow, open, post, press, shows, startStage } from './support/browser.js';
import { choosePassphrase, findAccount } from './support/forms.js';
import { wire } from './support/stage.js';
import { transaction } from './support/story.js';
import { issue, sell } from './support/tokens.js';

const SCREENS = {
  'a light desktop': { colorScheme: 'light', viewport: { width: 1280, height: 800 } },
  'a dark phone': { colorScheme: 'dark', viewport: { width: 320, height: 640 } },
};

const stage = await startStage(null, { hasTokens: true });
await stage.name(0, 'W'.repeat(200));
await stage.act(0, 0x0a, 'https://example.com/picture.png');
const root = await stage.act(0, 0x0c, 'T'.repeat(60), `https://example.com/${'x'.repeat(120)}`);
const poll = await stage.act(0, 0x10, [1], [2], 'Tea or coffee?');
await stage.act(1, 0x14, wire(await stage.act(0, 0x13, wire(poll), 'Tea')), '');
await stage.like(1, root, 123_456, 0);
const token = await issue(stage, 0, {
  ticker: 'W'.repeat(60),
  name: 'n'.repeat(70),
  supply: 2n ** 64n - 1n,
});
await sell(stage, 0, token, 25_000);
await stage.mine();
await stage.act(2, 0x0b, wire(root), 'Worth a look');
const reply = await stage.reply(1, root, 'A pending reply about #tea');

/** Each address, and what shows that it has loaded. */
const VIEWS = [
  ['', '.poll'],
  ['topics', '.entry'],
  ['stats', '.bars'],
  ['tag?name=tea&from=2020-01-01', '.post-text a'],
  [`account?address=${await stage.address(1)}&tab=activity`, '.entry .badge.good'],
  [`post?txid=${root}`, `[data-txid="${reply}"]`],
  [`account?address=${await stage.address(0)}`, '.profile button'],
  ['tokens', '.token-row'],
  ['tokens?tab=sales', '.entry .ticker'],
  [`token?id=${token}`, '.token-row strong'],
  [`token?id=${token}&tab=history`, '.token-row time'],
  [`account?address=${await stage.address(0)}&tab=tokens`, '.token-row .ticker'],
  [`inspect?txid=${token}`, 'dd bdi'],
  ['search?q=w&in=people', '.entry .name'],
  [`inspect?hex=${transaction('a malformed Memo output').hex}`, '.byte-map'],
  [`inspect?txid=${reply}`, '.notice.good'],
  ['inspect?hex=nonsense', '.notice.danger'],
  ['compose?action=setName', '.script'],
];

for (const [name, screen] of Object.entries(SCREENS)) {
  test(`on ${name}, every view passes axe and fits the width`, async (t) => {
    const page = await open(t, stage.url, { ...screen, reducedMotion: 'reduce' });
    await page.evaluate(axe.source);
    for (const [address, sign] of VIEWS) {
      await page.goto(`${stage.url}/#/${address}`);
      await page.locator(sign).first().waitFor();
      await assertAccessible(page, address);
    }
  });

  test(`on ${name}, so does every step of an account's owner`, async (t) => {
    const page = await open(t, `${stage.url}/#/wallet`, { ...screen, reducedMotion: 'reduce' });
    await page.evaluate(axe.source);
    const check = async (sign) => {
      await page.locator(sign).first().waitFor();
      await assertAccessible(page, sign);
    };
    await follow(page, 'Bring your account');
    await findAccount(page, `${'abandon '.repeat(11)}about`);
    await check('.choice .mono');
    await follow(page, 'Create an account');
    await choosePassphrase(page);
    await check('.choice');
    await press(page, 'Create the account');
    await press(page, 'Show the seed phrase');
    await check('.seed');
    await press(page, 'I have written them down');
    await press(page, 'Check');
    await check('[role=alert]');
    await press(page, 'Close');
    await check('.qr');
    await press(page, 'Show the key');
    await check('dialog .seed');
    await press(page, 'Close');

    const address = await page.locator('#address').textContent();
    await stage.act(1, 0x06, toBytes(parseAddress(address, { network: 'regtest' }).hash));
    await check('#unread');
    await follow(page, 'Feed');
    await page.getByLabel('Write a post').fill('A draft');
    await check('.order .notice');
    await stage.fund(address);
    await follow(page, 'Latest');
    await post(page, root).getByRole('button', { name: 'Tip: ' }).click();
    await check('dialog [aria-disabled=false]');
    await press(page, 'Close');
    await press(page, 'Make a poll');
    await check('dialog select');
    await page.goto(`${stage.url}/#/notifications`);
    await check('article');
    await page.goto(`${stage.url}/#/wallet`);
    await press(page, 'Lock');
    await check('[type=password]');
  });
}

async function assertAccessible(page, what) {
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  assert.deepEqual(
    violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    [],
    what,
  );
  for (const box of await page.locator('html, dialog').all()) {
    const overflow = await box.evaluate((it) => it.scrollWidth - it.clientWidth);
    assert.ok(overflow <= 0, `${what} is ${overflow}px too wide`);
  }
}

test('the keyboard skips the bar, and a new view takes the focus', async (t) => {
  const page = await open(t, stage.url);
  await post(page, root).waitFor();
  for (const key of ['Tab', 'Enter', 'Tab']) await page.keyboard.press(key);
  await shows(page.locator(':focus'), 'Latest');

  await page.getByRole('link', { name: 'Composer' }).press('Enter');
  await shows(page.locator('h1:focus'), 'Composer');
  assert.equal(await page.title(), 'Composer · Memo');
});

test('the chosen theme outlasts a reload', async (t) => {
  const page = await open(t, stage.url, { colorScheme: 'light' });
  const background = () =>
    page.locator('body').evaluate((it) => getComputedStyle(it).backgroundColor);
  await post(page, root).waitFor();
  const light = await background();
  await press(page, 'Dark theme');
  await page.reload();
  await page.getByRole('button', { name: 'Dark theme', pressed: true }).waitFor();
  assert.notEqual(await background(), light);
});
