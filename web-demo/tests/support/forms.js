// Steps through the page's forms that several tests take.

import { open, press, shows, vanishes } from './browser.js';

export const PASSPHRASE = 'correct horse';

/** Gives each field of the composer's action a valid value. `address` is on regtest. */
export async function fillComposer(page, address) {
  for (const control of await page.locator('main :is(input, textarea)').all()) {
    const [placeholder, value] = [
      (await control.getAttribute('placeholder')) ?? '',
      await control.inputValue(),
    ];
    if (placeholder.includes('hex')) await control.fill('ab'.repeat(32));
    else if (placeholder.includes('CashAddr')) await control.fill(address);
    else await control.fill(value.replace('""', `"${'11'.repeat(64)}41"`) || 'some text');
  }
  for (const select of await page.getByLabel('Network').all()) await select.selectOption('regtest');
}

export async function choosePassphrase(page) {
  await page.getByLabel('Passphrase', { exact: true }).fill(PASSPHRASE);
  await page.getByLabel('Passphrase again').fill(PASSPHRASE);
}

/** Stops before the choice of how the key is kept. */
export async function findAccount(page, secret) {
  await page.getByLabel('Seed phrase or private key').fill(secret);
  await press(page, 'Find the account');
}

/** A page with `wallet`'s account, unlocked for good unless it `isEncrypted`. */
export async function signIn(t, stage, wallet, { isEncrypted = false, ...options } = {}) {
  const page = await open(t, `${stage.url}/#/wallet?step=import`, options);
  await findAccount(page, wallet.wif);
  if (isEncrypted) await choosePassphrase(page);
  else await page.getByLabel('Unencrypted').check();
  await press(page, 'Use this account');
  await shows(page.locator('.amount'), 'sats');
  return page;
}

/** Fills the dialog in, and sends it once it shows its cost, which is returned. */
export async function confirm(page, verb, fields = {}) {
  const dialog = page.getByRole('dialog');
  for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label).fill(text);
  const cost = await submit(dialog, verb);
  await vanishes(page.locator('dialog'));
  return cost;
}

export async function submit(scope, verb) {
  const button = scope.getByRole('button', { name: verb, exact: true, disabled: false });
  await button.waitFor();
  const cost = await scope.locator('.cost').textContent();
  await button.click();
  return cost;
}
