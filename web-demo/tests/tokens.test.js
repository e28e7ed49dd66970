// Tokens, sales, and SLP in the inspector.

import assert from 'node:assert/strict';
import test from 'node:test';

import { follow, open, post, shows, startStage, vanishes } from './support/browser.js';
import { genesisScript, issue, sell, send } from './support/tokens.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const stage = await startStage(null, { hasTokens: true });
const id = await issue(stage, 0, { supply: 2n ** 64n - 1n });
const copy = await issue(stage, 1, { name: MARKUP, url: 'javascript:alert(1)' });
await stage.mine();

test('two tokens with one ticker are told apart, and their texts stay text', async (t) => {
  const page = await open(t, stage.url);
  await follow(page, 'Tokens');
  await shows(
    page.locator('.token-row'),
    new RegExp(`TEA${id.slice(0, 6)}.*184,467,440,737,095,516.15`),
  );
  await page.locator('.token-row', { hasText: MARKUP }).getByRole('link').click();
  await shows(page.locator('h1'), `TEA ${copy.slice(0, 6)}`);
  await shows(page.locator('dd'), 'javascript:alert(1)');
  assert.equal(await page.locator('main img, a[href^="javascript"]').count(), 0);
});

test('an account’s transfer is shown as pending, and then in its balance', async (t) => {
  const url = `${stage.url}/#/account?address=${await stage.address(2)}&tab=tokens`;
  const gift = await issue(stage, 0, { ticker: 'GIFT' });
  const sent = await send(stage, gift, gift, [[2, 250]]);
  const page = await open(t, url);
  await shows(page.locator('.token-row'), /GIFT.*\+2\.5 pending0/);
  await stage.mine();
  await shows(page.locator('.token-row strong'), '2.5');

  await follow(page, 'GIFT');
  await follow(page, 'History');
  await shows(page.locator('.token-row'), /Sent.*7\.5 burned/);
  await follow(page, 'Sent');
  await page.waitForURL(new RegExp(sent));
  await shows(page.locator('.notice'), 'finds its SLP message valid. It burns 750');
});

test('a sale is listed while it is open', async (t) => {
  const page = await open(t, `${stage.url}/#/tokens?tab=sales`);
  await shows(page.locator('.empty'), 'Nothing is for sale');
  const stolen = await sell(stage, 2, copy, 1000);
  const sale = await sell(stage, 1, copy, 25_000);
  await shows(post(page, sale), new RegExp(`Sells 10TEA${copy.slice(0, 6)}.*25,000 sats`));
  assert.equal(await post(page, stolen).count(), 0);
  await send(stage, copy, copy, [[0, 1000]]);
  await stage.mine();
  await vanishes(post(page, sale));
});

test('the inspector explains an SLP script, and a flaw in one', async (t) => {
  const page = await open(t, `${stage.url}/#/inspect?hex=${genesisScript()}`);
  await shows(page.locator('section.card'), /SLPGENESIS.*TickerTEA.*1,000 in base units/);
  await page.goto(`${stage.url}/#/inspect?hex=${genesisScript()}00`);
  await shows(page.locator('section.card'), /SLPforbiddenOpcode.*count as burned/);
});

test('a host without tokens has no tab for them', async (t) => {
  const page = await open(t, (await startStage(t)).url);
  await page.getByRole('link', { name: 'Stats' }).waitFor();
  assert.equal(await page.getByRole('link', { name: 'Tokens' }).count(), 0);
});

test('a ticker cannot pose as another token’s ticker and id', async (t) => {
  const fake = await issue(stage, 2, {
    ticker: `TEA ${id.slice(0, 6)}…${id.slice(-4)}${'\u2003'.repeat(30)}.`,
  });
  const page = await open(t, `${stage.url}/#/token?id=${fake}`);
  await shows(page.locator('h1'), `TEA_${id.slice(0, 6)}… ${fake.slice(0, 6)}`);
});
