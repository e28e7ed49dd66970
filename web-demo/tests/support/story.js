// The recorded story, as inputs whose meaning is known without the decoder.

import { readFileSync } from 'node:fs';

const read = (name) =>
  readFileSync(new URL(`../../../tests/data/story/${name}`, import.meta.url), 'utf8');
const story = JSON.parse(read('story.json'));

export const transactions = Object.entries(story.txs).map(([txid, it]) => ({ txid, ...it }));
export const blocks = read('blocks.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
export const addressOf = (user) => story.users[user].address;

export function transaction(label) {
  const found = transactions.find((it) => it.label.startsWith(label));
  if (!found) throw new Error(`the story has no "${label}"`);
  return found;
}
