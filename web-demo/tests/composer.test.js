import assert from 'node:assert/strict';
import test from 'node:test';

import { clipboard, follow, open, press, shows, startStage } from './support/browser.js';
import { fillComposer } from './support/forms.js';
import { addressOf, transaction } from './support/story.js';

const stage = await startStage();

async function composer(t, action) {
  const page = await open(t, `${stage.url}/#/compose`);
  await page.getByLabel('Action', { exact: true }).selectOption(action);
  return page;
}

const box = (page, name) => page.getByRole('textbox', { name });

test('a reply is the script that a real client wrote, and can be copied and inspected', async (t) => {
  const {
    hex,
    actions: [{ target, text }],
  } = transaction('reply');
  const page = await composer(t, 'reply');
  await shows(page.locator('.empty'), 'Fill in the parent and text');
  await box(page, 'Parent').fill(target);
  await box(page, 'Text').fill(text);

  await press(page, 'Copy script');
  await shows(page.locator('#toast'), 'Copied');
  const script = await clipboard(page);
  assert.equal(script.length, 2 * 0x33);
  assert.ok(hex.includes(`33${script}`));

  await follow(page, 'Open in the inspector');
  await shows(page.locator('.finding'), text);
  await page.goBack();
  await page.reload();
  assert.equal(await box(page, 'Text').inputValue(), text);
});

test('the budget counts bytes, over all texts, and there is no script beyond it', async (t) => {
  const page = await composer(t, 'topicMessage');
  const budget = page.locator('.budget');
  await shows(budget, '214 bytes left');
  await box(page, 'Topic').fill('🌿');
  await shows(budget, '210 bytes left');

  await box(page, 'Text').fill('é'.repeat(105));
  await shows(budget, /^0 bytes left/);
  await page.locator('.script').waitFor();

  await box(page, 'Text').pressSequentially('x');
  await shows(budget, '1 byte over');
  assert.equal(await page.getByRole('meter').getAttribute('aria-valuetext'), '1 byte over');
  assert.equal(await page.locator('.script').count(), 0);
});

test('a wrong field is marked, with the reason', async (t) => {
  const page = await composer(t, 'follow');
  await page.getByLabel('Network').selectOption('mainnet');
  await box(page, 'Address').fill(addressOf('alice'));
  await shows(page.locator('.notice'), 'regtest');
  assert.equal(await box(page, 'Address').getAttribute('aria-invalid'), 'true');

  await page.getByLabel('Network').selectOption('regtest');
  await shows(
    page.locator('.script'),
    `6a026d0614${transaction('post').spends[0].script.slice(6, 46)}`,
  );
  assert.equal(await page.locator('.notice').count(), 0);
});

test('every action can be composed, and it and its fields are explained', async (t) => {
  const page = await composer(t, 'post');
  const picker = page.getByLabel('Action', { exact: true });
  const choices = await picker
    .locator('option')
    .evaluateAll((options) => options.map((it) => [it.value, it.text]));
  assert.ok(choices.length > 20);

  for (const [action, label] of choices) {
    await picker.selectOption(action);
    await fillComposer(page, addressOf('alice'));

    assert.deepEqual(await page.locator('.notice').allTextContents(), [], action);
    assert.match(
      await page.locator('.script').textContent(),
      new RegExp(`^6a02${label.slice(-5, -1)}`),
    );
    assert.ok(
      (await page.locator('.field > p').allTextContents()).every((hint) => hint.endsWith('.')),
      action,
    );
  }
});
