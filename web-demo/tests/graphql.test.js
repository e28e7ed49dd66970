import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import axe from 'axe-core';

import { follow, open, press, shows, startStage } from './support/browser.js';
import { issue } from './support/tokens.js';

const stage = await startStage(null, { hasTokens: true });
await stage.post(0, '<img src=x onerror=alert(1)>, {"a":1}');
const token = await issue(stage, 0, { ticker: 'MAX', name: 'Most', supply: 2n ** 64n - 1n });

test('the explorer runs queries, keeps their digits, and loads nothing from elsewhere', async (t) => {
  const page = await open(t, `${stage.url}/graphql/`);
  const result = page.getByRole('region', { name: 'Result' });
  await press(page, 'Run');
  await shows(result, '"text": "<img src=x onerror=alert(1)>, {\\"a\\":1}"');

  await page
    .getByLabel('Query')
    .fill('query ($id: Hash!) { tx(hash: $id) { outputs { slp { amount } } } }');
  await page.getByLabel('Variables').fill('{ id }');
  await press(page, 'Run');
  await shows(result, 'the variables are not JSON');
  await page.getByLabel('Variables').fill(JSON.stringify({ id: token }));
  await page.getByLabel('Variables').press('Control+Enter');
  await shows(result, '"amount": 18446744073709551615');

  const schema = page.getByRole('region', { name: 'Schema' });
  await follow(schema, 'Room');
  await shows(schema.getByRole('listitem'), 'Every follow and unfollow.');
  assert.deepEqual(
    page.requested.filter((url) => !url.startsWith(stage.url)),
    [],
  );
});

test('it follows a subscription until it is stopped, on a phone too', async (t) => {
  const page = await open(t, `${stage.url}/graphql`, { viewport: { width: 320, height: 640 } });
  await press(page, 'Live posts');
  await press(page, 'Run');
  while ((await (await fetch(`${stage.url}/v1/status`)).json()).subscribers === 0) await sleep(10);
  await stage.post(1, 'as it happens');
  await shows(page.locator('pre'), 'as it happens');
  await press(page, 'Stop');
  await shows(page.getByRole('status'), 'Stopped');

  await page.evaluate(axe.source);
  assert.deepEqual((await page.evaluate('axe.run()')).violations, []);
  assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'));
});
