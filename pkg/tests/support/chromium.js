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
