// A browser for a file of tests, and pages that fail their test by any error of their own.

import assert from 'node:assert/strict';
import { after } from 'node:test';

import { launchChromium } from '../../../pkg/tests/support/chromium.js';
import { Stage } from './stage.js';

/** Only a failing test waits this long. */
const PATIENCE_MS = 60_000;

const browser = await launchChromium();
after(() => browser.close());

/** A host that ends with the test `t`, or without one, with the file. */
export async function startStage(t, options) {
  const stage = await Stage.start(options);
  if (t) t.after(() => stage.close());
  else after(() => stage.close());
  return stage;
}

/** `page.requested` lists the URLs that it has asked for. */
export async function open(t, url, options = {}) {
  const context = await browser.newContext({
    permissions: ['clipboard-read', 'clipboard-write'],
    ...options,
  });
  const page = await context.newPage();
  const problems = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.requested = [];
  page.on('request', (request) => page.requested.push(request.url()));
  page.on('pageerror', (error) => problems.push(error.stack));
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/.test(message.text())) problems.push(message.text());
  });
  t.after(async () => {
    // A route's handler may still be at work, and closing would make it throw.
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await context.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

/** Waits until exactly one element matches `locator` and has `text` in it. */
export function shows(locator, text) {
  return locator.filter({ hasText: text }).waitFor();
}

export function vanishes(locator) {
  return locator.waitFor({ state: 'detached' });
}

export function clipboard(page) {
  return page.evaluate(() => navigator.clipboard.readText());
}

export function press(scope, name) {
  return scope.getByRole('button', { name, exact: true }).click();
}

export function follow(scope, name) {
  return scope.getByRole('link', { name, exact: true }).click();
}

export const post = (page, txid) => page.locator(`article[data-txid="${txid}"]`);
