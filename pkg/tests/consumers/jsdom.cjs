/* global expect, test */
const { readFileSync, writeFileSync } = require('node:fs');
const { ReadableStream } = require('node:stream/web');
const memo = require('memo-decoder');
const { MemoClient } = require('memo-decoder/client');
const rows = require('./rows.json');

const TEXT = '\ufeff100% é 日本 🌿';

test('the decoder works', () => {
  expect(globalThis.TextDecoder).toBeUndefined();
  const script = memo.encodeAction({ action: 'post', text: TEXT });
  expect(memo.toHex(script)).toContain(Buffer.from(TEXT).toString('hex'));
  expect(memo.decodeScript(script).actions[0].text).toBe(TEXT);

  // Jest would need a transform to load an ES module.
  const source = readFileSync('exercise.js', 'utf8').replaceAll('export ', '');
  const exercise = new Function(`${source}; return exercise;`)();
  writeFileSync('jsdom.json', JSON.stringify(exercise(memo, rows)));
});

test('the client reads a stream that is cut inside characters', async () => {
  const bytes = Buffer.from(`event: reset\ndata: ${JSON.stringify({ reason: TEXT })}\n\n`);
  const fetch = async () => ({
    ok: true,
    headers: new Map([['content-type', 'text/event-stream']]),
    body: ReadableStream.from(Array.from(bytes, (byte) => Uint8Array.of(byte))),
  });
  const client = new MemoClient('http://127.0.0.1', { fetch });
  let feed;
  const event = await new Promise((onEvent) => (feed = client.live({}, { onEvent })));
  feed.close();
  expect(event.data.reason).toBe(TEXT);
});
