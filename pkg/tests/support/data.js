// The recorded story, and the optional vectors that live beside the checkout.

import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const story = JSON.parse(readFileSync(`${ROOT}tests/data/story/story.json`, 'utf8'));

export function jsonLines(path) {
  const lines = readFileSync(path, 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** A path under `../shared`, and the options of a test that needs it. */
export function shared(relative) {
  const path = `${ROOT}../shared/${relative}`;
  if (existsSync(path)) return { path, skip: false };
  const missing = `../shared/${relative} is missing`;
  if (process.env.CI) throw new Error(`${missing}, and CI must not skip the tests that read it`);
  return { path, skip: missing };
}
