// A person's day in the page, against each kind of node.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { MemoClient } from '../../pkg/dist/esm/client.js';
import { fundedWallet, newWallet, post as publish } from '../../pkg/tests/support/wallet.js';
import { follow, post, press, shows, vanishes } from './support/browser.js';
import { confirm, fillComposer, signIn, submit } from './support/forms.js';
import { SETTINGS } from './support/real-stage.js';

const entry = (page, text) =>
  page.locator('article').filter({ has: page.getByText(text, { exact: true }) });
const react = (article, verb) => article.getByRole('button', { name: `${verb}: ` }).click();
const feeIn = (cost) => Number(/fee of ([\d,]+)/.exec(cost)[1].replace(',', ''));

for (const { name, skip, start } of SETTINGS) {
  describe(`with ${name}`, { skip }, () => {
    let stage, memo, bob;
    before(async () => {
      stage = await start();
      memo = new MemoClient(stage.url);
      bob = await fundedWallet(stage);
      await bob.publish({ action: 'setName', name: 'Bob' });
    });
    after(() => stage.close());

    async function asNewcomer(t, address = '') {
      const me = await fundedWallet(stage);
      const page = await signIn(t, stage, me);
      await page.goto(`${stage.url}/#/${address}`);
      return { me, page };
    }

    test('a post shows its cost first, then shows as pending, and settles in place', async (t) => {
      const { me, page } = await asNewcomer(t, 'home');
      const had = await me.balance();
      await page.getByLabel('Write a post').fill('Grüße 🌍\nfrom the page');
      await shows(page.locator('.bytes-left'), '191 bytes left');
      const cost = await submit(page.locator('.post-box'), 'Post');
      await shows(page.locator('article'), /Pending.*from the page/s);
      assert.equal(await page.getByLabel('Write a post').inputValue(), '');
      assert.equal(await me.balance(), had - feeIn(cost));
      await shows(page.locator('#balance'), (had - feeIn(cost)).toLocaleString('en'));

      const element = await page.locator('article').elementHandle();
      await stage.mine();
      await shows(page.locator('article'), 'Confirmed');
      assert.ok(await element.evaluate((it) => it.isConnected));
      const [{ text }] = (await memo.accountPosts(me.address).page()).items;
      assert.equal(text, 'Grüße 🌍\nfrom the page');
    });

    test('a like, a tip, a repost and a reply are pending at once, and count when mined', async (t) => {
      const { txid } = await publish(bob, 'react to me');
      const { page } = await asNewcomer(t, `post?txid=${txid}`);
      const subject = post(page, txid);
      await react(subject, 'Like');
      await confirm(page, 'Like');
      await shows(subject, /Liked: .*0 likes.*Like pending/);
      await react(subject, 'Tip');
      assert.match(
        await confirm(page, 'Tip', { Amount: '2,500' }),
        /^Pays 2,500 sats, and a fee of/,
      );
      await shows(subject, 'Tip pending');
      await react(subject, 'Repost');
      await confirm(page, 'Repost', { Comment: 'worth it' });
      await shows(subject, 'Repost pending');
      await page.getByLabel('Write a reply').fill('my answer');
      await submit(page.locator('.post-box'), 'Reply');
      await shows(entry(page, 'my answer'), 'Pending');

      await stage.mine();
      await shows(subject, /1 reply.*1 like.*1 repost.*2,500 sats/);
      await vanishes(subject.getByText(/ pending$/));
      await page.reload();
      await shows(subject, 'Liked: ');
    });

    test('following fills the home feed, and muting empties it', async (t) => {
      const { txid } = await publish(bob, 'for my followers');
      const profile = `account?address=${bob.address}`;
      const { me, page } = await asNewcomer(t, profile);
      const change = async (verb, opposite) => {
        await page.goto(`${stage.url}/#/${profile}`);
        await press(page, verb);
        await confirm(page, verb);
        await page.getByRole('button', { name: opposite, exact: true }).waitFor();
        await page.getByText(`${verb} pending`, { exact: true }).waitFor();
        await follow(page, 'Feed');
      };
      await change('Follow', 'Unfollow');
      await post(page, txid).waitFor();
      await page.reload();
      await post(page, txid).waitFor();
      await change('Mute', 'Unmute');
      await shows(page.locator('.empty'), 'Your posts');
      await page.goto(`${stage.url}/#/account?address=${me.address}&tab=muted`);
      await shows(page.locator('article'), 'Bob');
      await change('Unmute', 'Mute');
      await post(page, txid).waitFor();
      await change('Unfollow', 'Follow');
      await shows(page.locator('.empty'), 'Your posts');
    });

    test('a topic is posted in and followed', async (t) => {
      const { page } = await asNewcomer(t, 'topic?name=tea+%26+cake');
      await page.getByLabel('Write in this topic').fill('scones');
      await submit(page.locator('.post-box'), 'Post');
      await shows(entry(page, 'scones'), '#tea & cake');
      const followed = page.locator('section', { hasText: 'Your topics' });
      await press(page, 'Follow');
      await confirm(page, 'Follow');
      await shows(followed, 'tea & cake');
      await press(page, 'Unfollow');
      await confirm(page, 'Unfollow');
      await vanishes(followed);
    });

    test('a poll is made with its options, and voted in once', async (t) => {
      const { page } = await asNewcomer(t, 'polls');
      await press(page, 'Make a poll');
      await confirm(page, 'Publish the poll', {
        Question: 'Which pet?',
        'Option 1': 'Cat',
        'Option 2': 'Dog',
        'Option 3': 'Fish',
      });
      const bars = entry(page, 'Which pet?').getByRole('listitem');
      await shows(bars, 'Fish');
      await press(page, 'Vote for Dog');
      await confirm(page, 'Vote');
      await shows(bars, /Dog.*Vote pending/);
      await stage.mine();
      await shows(bars, /Dog1 vote · 100%Your vote/);
      await page.reload();
      await shows(bars, 'Your vote');
      assert.deepEqual([await bars.count(), await bars.getByRole('button').count()], [3, 0]);
    });

    test('a name, a profile and a picture are set, a payment is sent, and the rest withdrawn', async (t) => {
      const { me, page } = await asNewcomer(t, 'wallet');
      const cold = await newWallet(stage);
      const parts = {
        name: ['Name', 'Carol'],
        profile: ['About you', 'I keep bees'],
        picture: ['Web address', 'https://example.com/c.png'],
      };
      for (const [part, [label, text]] of Object.entries(parts)) {
        await press(page, `Set ${part}`);
        await confirm(page, 'Save', { [label]: text });
      }
      await shows(page.locator('.entry.bare'), /Carol.*Name pending.*I keep bees/);
      await press(page, 'Send');
      await confirm(page, 'Send', {
        'To address': ` ${bob.address}?amount=1 `,
        Amount: '0.00002 BCH',
        'Public note': 'honey',
      });
      await shows(entry(page, 'honey'), 'Pending');
      await press(page, 'Withdraw all');
      const cost = await confirm(page, 'Withdraw', { 'To address': cold.address });
      await shows(page.locator('.amount'), /^0 sats/);
      assert.ok(cost.startsWith(`Pays ${(await cold.balance()).toLocaleString('en')} sats`), cost);

      await stage.mine();
      await shows(entry(page, 'honey'), /2,000 sats to Bob/);
      const account = await memo.account(me.address);
      assert.deepEqual(
        Object.keys(parts).map((it) => account[it]),
        Object.values(parts).map(([, text]) => text),
      );
    });

    test('notifications are counted until they are read, and lead to their posts', async (t) => {
      const { me, page } = await asNewcomer(t);
      const { txid } = await publish(me, 'notice me');
      await bob.tip(txid, 900);
      await bob.publish({ action: 'follow', address: me.address });
      const reply = await bob.publish({ action: 'reply', parent: txid, text: 'noticed' });
      await stage.mine();
      await shows(page.locator('#unread'), '3 unread');
      await page.getByRole('link', { name: 'Notifications' }).click();
      await shows(page.locator('article'), /Bob.*Tipped 900 satsNew.*notice me/);
      await vanishes(page.locator('#unread'));
      await page.reload();
      await shows(page.locator('article'), /Followed you$/);
      assert.equal(await page.locator('#unread').count(), 0);
      await follow(post(page, reply.txid), 'Replied');
      await shows(page.locator('.subject'), 'noticed');
    });

    test('the composer sends every kind of action', async (t) => {
      const { me, page } = await asNewcomer(t, 'compose');
      const picker = page.getByLabel('Action', { exact: true });
      await picker.waitFor();
      const kinds = await picker.locator('option').evaluateAll((all) => all.map((it) => it.value));
      const txids = [];
      for (const kind of kinds) {
        await picker.selectOption(kind);
        await fillComposer(page, bob.address);
        await press(page, 'Send from your account');
        const [reply] = await Promise.all([
          page.waitForResponse('**/v1/broadcast'),
          confirm(page, 'Send'),
        ]);
        txids.push((await reply.json()).txid);
      }
      await stage.mine();
      const mined = await Promise.all(txids.map((txid) => memo.transaction(txid)));
      assert.deepEqual(
        mined.map(({ actions, status, signer }) => [actions[0].action, status, signer]),
        kinds.map((kind) => [kind, 'confirmed', me.address]),
      );
    });
  });
}
