import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const paths = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const path = process.env.CHROMIUM || paths.find(existsSync);
  if (!path)
    throw new Error('Chromium is missing: run `make test-js`, or set CHROMIUM to its path');
  return path;
}

/** A headless browser that makes no requests of its own. */
export function launchChromium() {
  return chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-background-networking', '--disable-gpu', '--disable-quic', '--disable-sync'],
  });
}

/** What a page first passes to `console.log`, and the URLs that it has asked for by then. */
export async function firstLog(browser, url) {
  const page = await browser.newPage();
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  try {
    const [message] = await Promise.all([
      Promise.race([
        page.waitForEvent('console', { predicate: (it) => it.type() === 'log', timeout: 120_000 }),
        page.waitForEvent('pageerror', { timeout: 0 }).then((error) => Promise.reject(error)),
      ]),
      page.goto(url, { timeout: 120_000 }),
    ]);
    return { text: message.text(), requests };
  } finally {
    await page.close();
  }
}
