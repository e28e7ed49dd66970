// What the wallet does, against each kind of node.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { SETTINGS, until } from '../../web-demo/tests/support/real-stage.js';
import { MemoClient } from '../dist/esm/client.js';
import { samplesOn } from './support/samples.js';
import { fundedWallet, newWallet, parse, post, textsBy } from './support/wallet.js';

for (const { name, skip, start } of SETTINGS) {
  describe(`with ${name}`, { skip }, () => {
    let stage, memo;
    before(async () => {
      stage = await start();
      memo = new MemoClient(stage.url);
    });
    after(() => stage.close());
    // An Electrum server hears of a payment some seconds after the node.
    const reaches = (wallet, satoshis) => until(async () => (await wallet.balance()) === satoshis);

    test('every kind of action is accepted, shown at once, and mined under its author', async () => {
      const wallet = await fundedWallet(stage);
      const [had, sent] = [await wallet.balance(), []];
      for (const { action } of samplesOn('regtest')) {
        const quoted = await wallet.quote(action);
        const { txid, visible, isRepeat, ...cost } = await wallet.publish(action);
        assert.deepEqual([visible, isRepeat, cost], [true, false, quoted], action.action);
        assert.equal((await memo.transaction(txid)).status, 'pending');
        const least = wallet.sent.at(-1).length / 2;
        assert.ok(cost.fee >= least && cost.fee <= 1.02 * least, `${cost.fee} for ${least} bytes`);
        sent.push({ txid, action, fee: cost.fee });
      }
      assert.equal(
        await wallet.balance(),
        sent.reduce((left, { fee }) => left - fee, had),
      );
      await stage.mine();
      for (const { txid, action } of sent) {
        const { status, signer, verified, actions } = await memo.transaction(txid);
        assert.deepEqual([status, signer, verified], ['confirmed', wallet.address, true]);
        assert.deepEqual(actions, [{ ...action, vout: 0, code: actions[0].code }]);
      }
    });

    test('200 posts at once from one coin go out in order, each on the change of the last', async () => {
      const wallet = await fundedWallet(stage);
      const texts = Array.from({ length: 200 }, (_, index) => `post ${index}`);
      const receipts = await Promise.all(texts.map((text) => post(wallet, text)));
      assert.deepEqual(
        wallet.sent.slice(1).map((hex) => parse(hex).inputs),
        receipts.slice(0, -1).map(({ txid }) => [`${txid}:1`]),
      );
      assert.deepEqual(await textsBy(memo, wallet), texts);
      await stage.mine();
      assert.deepEqual(await textsBy(memo, wallet), texts);
    });

    test('a tip, a send and a poll count once they are mined, and a withdrawal leaves nothing', async () => {
      const [alice, bob, cold] = [
        await fundedWallet(stage),
        await fundedWallet(stage),
        await newWallet(stage),
      ];
      const had = await alice.balance();
      const poll = await alice.poll('Tea or coffee?', ['Tea', 'Coffee']);
      await bob.tip(poll.txid, 5000);
      await bob.send(alice.address, 700, 'for the tea');
      await bob.publish({ action: 'pollVote', target: poll.options[1] });
      await stage.mine();

      const shown = await memo.post(poll.txid);
      assert.equal(shown.tips, 5000);
      assert.deepEqual(
        shown.poll.options.map(({ text, votes }) => [text, votes]),
        [
          ['Tea', 0],
          ['Coffee', 1],
        ],
      );
      const [{ satoshis, text }] = (await memo.sends(alice.address).page()).items;
      assert.deepEqual([satoshis, text], [700, 'for the tea']);

      const left = had - poll.fee + 5700;
      await reaches(alice, left);
      const quoted = await alice.quoteWithdrawal(cold.address);
      const withdrawal = await alice.withdraw(cold.address);
      assert.deepEqual([withdrawal.satoshis, withdrawal.fee], [left - quoted.fee, quoted.fee]);
      assert.deepEqual([await alice.balance(), await cold.balance()], [0, withdrawal.satoshis]);
    });

    test('two devices with one key post at once, and each post appears once', async () => {
      const phone = await fundedWallet(stage);
      const laptop = await newWallet(stage, { wif: phone.wif });
      const texts = Array.from({ length: 12 }, (_, index) => `device ${index % 2}, post ${index}`);
      await Promise.all(texts.map((text, index) => post([phone, laptop][index % 2], text)));
      await stage.mine();
      await post(phone, 'after a block');
      await post(laptop, 'and again');
      assert.deepEqual(
        (await textsBy(memo, phone)).sort(),
        [...texts, 'after a block', 'and again'].sort(),
      );
      assert.ok(phone.sent.length + laptop.sent.length > 14, 'they should have met');
    });
  });
}
