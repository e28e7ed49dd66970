// Atom feeds, as a feed reader's parser and a strict XML parser take them.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import Parser from 'rss-parser';
import { Stage, wire } from '../../web-demo/tests/support/stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { launchChromium } from './support/chromium.js';

const stage = await Stage.start();
after(() => stage.close());
const memo = new MemoClient(stage.url);

const MARKUP = '<b>"Tea" & ]]> &amp; 🍵</b>\r\n#tea';
await stage.name(0, '<Al\u0001ice>');
const first = await stage.post(0, MARKUP);
for (const start of [0, 128])
  await stage.post(
    0,
    Array.from({ length: 128 }, (_, it) => start + it),
  );
await stage.act(0, 0x0c, '"\u0000<', '\ufffe\uffff');
await stage.act(1, 0x06, Buffer.alloc(20));
await stage.act(0, 0x10, [1], [2], 'Tea?');
await stage.like(1, first);
await stage.mine();
await stage.act(1, 0x0b, wire(first));
await stage.reply(1, first, 'Yes');

test('each list of posts is a valid feed with the same posts, whatever bytes they hold', async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  for (const list of [
    memo.recentPosts({ since: new Date(0) }),
    memo.topPosts(),
    memo.thread(first),
    memo.reposts(first),
    memo.accountPosts(await stage.address(0), { linked: true }),
    memo.followingFeed(await stage.address(1)),
    memo.topicPosts('"\u0000<'),
    memo.tagPosts('#Tea'),
    memo.polls(),
    memo.searchPosts('<b>"'),
  ]) {
    const reply = await fetch(list.atomUrl);
    assert.equal(reply.headers.get('content-type'), 'application/atom+xml; charset=utf-8');
    const xml = await reply.text();
    const parse = (text) =>
      new DOMParser().parseFromString(text, 'text/xml').querySelector('parsererror')?.textContent;
    assert.equal(await page.evaluate(parse, xml), undefined);
    assert.deepEqual(
      (await new Parser().parseString(xml)).items.map((it) => [
        it.id,
        Date.parse(it.isoDate),
        new URL(it.link, list.atomUrl).href,
      ]),
      (await list.page()).items.map(({ txid, vout, time }) => [
        `urn:memo:${txid}:${vout}`,
        time - (time % 1000),
        `${stage.url}/#/post?txid=${txid}`,
      ]),
    );
  }
  const [entry] = (await new Parser().parseURL(memo.tagPosts('tea').atomUrl)).items;
  assert.deepEqual(
    [entry.content, entry.author],
    [MARKUP, `<Al\ufffdice> (${await stage.address(0)})`],
  );
});
