// Making, bringing and keeping an account, and what goes wrong on the way.

import assert from 'node:assert/strict';
import test from 'node:test';

import jsQR from 'jsqr';

import { MemoClient } from '../../pkg/dist/esm/client.js';
import { PATHS, Wallet } from '../../pkg/dist/esm/wallet.js';
import { address as MAINNET_ADDRESS } from '../../pkg/tests/support/samples.js';
import {
  fundedWallet,
  newWallet,
  post as publish,
  textsBy,
} from '../../pkg/tests/support/wallet.js';
import { parseAmount } from '../src/posting/amount.js';
import { follow, open, post, press, shows, startStage, vanishes } from './support/browser.js';
import { PASSPHRASE, choosePassphrase, findAccount, signIn, submit } from './support/forms.js';

const stage = await startStage();
const memo = new MemoClient(stage.url);
const stored = (page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
const alert = (page) => page.getByRole('alert');

async function scan(code) {
  await code.locator('path[d]').waitFor();
  const { side, pixels } = await code.evaluate((svg) => {
    const side = 4 * svg.viewBox.baseVal.width;
    const context = new OffscreenCanvas(side, side).getContext('2d');
    context.fillStyle = getComputedStyle(svg).backgroundColor;
    context.fillRect(0, 0, side, side);
    context.scale(4, 4);
    context.fillStyle = getComputedStyle(svg).fill;
    context.fill(new Path2D(svg.firstChild.getAttribute('d')));
    return { side, pixels: [...context.getImageData(0, 0, side, side).data] };
  });
  return jsQR(Uint8ClampedArray.from(pixels), side, side, { inversionAttempts: 'dontInvert' })
    ?.data;
}

test('a newcomer on a phone makes an account, backs it up, funds it by its QR code and posts', async (t) => {
  const page = await open(t, stage.url, {
    viewport: { width: 360, height: 640 },
    hasTouch: true,
    isMobile: true,
    colorScheme: 'dark',
  });
  const traffic = [];
  page.on('request', (request) => traffic.push(request.url(), request.postData()));
  await follow(page, 'create an account');
  await page.getByLabel('Passphrase', { exact: true }).fill(PASSPHRASE);
  await press(page, 'Create the account');
  await shows(alert(page), 'The two passphrases differ');
  await choosePassphrase(page);
  await press(page, 'Create the account');

  await page.locator('.qr').waitFor();
  assert.equal(await page.locator('.seed').count(), 0);
  await follow(page, 'Feed');
  await follow(page, 'Write down its seed phrase');
  await press(page, 'Show the seed phrase');
  await page.locator('.seed').waitFor();
  const words = await page.locator('.seed li').allTextContents();
  await press(page, 'I have written them down');
  await press(page, 'Check');
  await shows(alert(page), 'That is not word');
  for (const label of await page.locator('label', { hasText: /^Word/ }).allTextContents()) {
    await page
      .getByLabel(label, { exact: true })
      .fill(`${words[label.slice(5) - 1].toUpperCase()} `);
  }
  await press(page, 'Check');
  await vanishes(page.getByText('Back up your account'));

  const twin = await Wallet.fromMnemonic(words, { host: stage.url });
  await shows(page.locator('.amount'), /^0 sats/);
  await stage.fund(await scan(page.locator('.qr')), [20_000]);
  await shows(page.locator('.amount'), '20,000 sats');
  await follow(page, 'Feed');
  await page.getByLabel('Write a post').fill('my first');
  await submit(page.locator('.post-box'), 'Post');
  await shows(page.locator('article'), 'my first');
  assert.deepEqual(await textsBy(memo, twin), ['my first']);

  const exposed = decodeURIComponent((await stored(page)) + traffic.join());
  for (const secret of [words.slice(0, 2).join(' '), twin.wif, PASSPHRASE])
    assert.ok(!exposed.includes(secret));
  assert.deepEqual(
    page.requested.filter((url) => !url.startsWith(`${stage.url}/`)),
    [],
  );
});

test('after a reload the key is locked, the draft is there, and the keyboard alone sends it', async (t) => {
  const me = await fundedWallet(stage);
  const page = await signIn(t, stage, me, { isEncrypted: true });
  await follow(page, 'Feed');
  await page.getByLabel('Write a post').fill('written before the reload');
  await page.reload();
  const passphrase = page.getByLabel('Passphrase, to unlock');
  await passphrase.fill('wrong horse');
  await page.keyboard.press('Enter');
  await shows(alert(page), 'not the passphrase');
  await passphrase.fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  await shows(page.locator('button:focus[aria-disabled=false]'), 'Post');
  await page.keyboard.press('Enter');
  await shows(page.locator('article'), 'written before the reload');

  const like = page.getByRole('button', { name: /^Liked?: / });
  await like.press('Enter');
  await shows(page.locator('dialog button:focus[aria-disabled=false]'), 'Like');
  await page.keyboard.press('Enter');
  await shows(page.locator('article button:focus'), 'Liked');
});

test('a seed phrase finds its account on whichever path it is, and a wrong word is named', async (t) => {
  const { mnemonic } = await newWallet(stage);
  const old = await Wallet.fromMnemonic(mnemonic, { host: stage.url, path: PATHS.memoCash });
  await stage.fund(old.address);
  await old.publish({ action: 'setName', name: 'Old hand' });
  const page = await open(t, `${stage.url}/#/wallet?step=import`);
  await findAccount(page, mnemonic.replace(/\w+$/, 'zebrra'));
  await shows(alert(page), /Word 12, "zebrra".*did you mean "zebra"/);
  await findAccount(page, mnemonic.toUpperCase());
  await page.getByRole('radio', { name: 'memo.cash: Old hand', checked: true }).waitFor();
  await page.getByLabel('Nowhere').check();
  await press(page, 'Use this account');
  await shows(page.locator('#address'), old.address);
  await press(page, 'Show the key');
  await shows(page.getByRole('dialog'), old.wif);

  assert.ok(!(await stored(page)).includes('memo-account'));
  await page.reload();
  await shows(page.locator('h1'), 'Create an account');
});

test('another tab shares the account, and its removal needs consent', async (t) => {
  const me = await fundedWallet(stage);
  const page = await signIn(t, stage, me);
  const other = await page.context().newPage();
  await other.goto(`${stage.url}/#/wallet`);
  await shows(other.locator('#address'), me.address);
  await press(page, 'Send');
  await page.getByLabel('Public note').fill('a draft');
  await press(page, 'Close');
  await press(page, 'Remove from this browser');
  await press(page, 'Remove');
  assert.ok((await stored(page)).includes(me.wif));
  await page.getByRole('checkbox').check();
  await press(page, 'Remove');
  await shows(other.locator('h1'), 'Create an account');
  assert.equal(await stored(page), '[{},{}]');
});

test('an empty wallet, a long text and a wrong address each say what to do, and keep the draft', async (t) => {
  const me = await newWallet(stage);
  const page = await signIn(t, stage, me);
  const notice = page.locator('.order .notice');
  await press(page, 'Send');
  await page.getByLabel('To address').fill(MAINNET_ADDRESS);
  await page.getByLabel('Amount').fill('1.000');
  await shows(notice, 'whole number of sats');
  await page.getByLabel('Amount').fill('1000');
  await shows(notice, /mainnet.*regtest|regtest.*mainnet/);
  await page.keyboard.press('Escape');
  await press(page, 'Send');
  assert.equal(await page.getByLabel('To address').inputValue(), MAINNET_ADDRESS);
  await press(page, 'Close');

  await follow(page, 'Feed');
  const box = page.getByLabel('Write a post');
  await box.fill('é'.repeat(110));
  await shows(page.locator('.bytes-left'), '3 bytes over');
  await shows(notice, 'shorten it');
  await box.fill('no coins yet');
  await shows(notice, `send some Bitcoin Cash to ${me.address}`);
  await box.press('Control+Enter');
  await stage.fund(me.address);
  await page.getByRole('button', { name: 'Post', exact: true, disabled: false }).waitFor();
  assert.deepEqual(await textsBy(memo, me), []);
  await box.press('Control+Enter');
  await shows(page.locator('article'), 'no coins yet');
});

test('a post outlasts a node that is down and a reply that is lost, and appears once', async (t) => {
  const me = await fundedWallet(stage);
  const page = await signIn(t, stage, me);
  await follow(page, 'Feed');
  const [box, form] = [page.getByLabel('Write a post'), page.locator('.post-box')];
  await box.fill('only once');
  await shows(form, 'Costs a fee');
  await stage.stopNode();
  await submit(form, 'Post');
  await shows(alert(page), 'did not answer');
  await stage.startNode();
  assert.equal(await box.inputValue(), 'only once');

  await page.route('**/v1/broadcast', (route) => route.fetch().then(() => route.abort()));
  await submit(form, 'Post');
  await shows(page.locator('article'), 'only once');
  await shows(alert(page), 'may have been sent');
  await page.unrouteAll();
  await page.reload();
  await shows(alert(page), 'will not be sent twice');
  await box.fill('only once?');
  await shows(alert(page), 'would be a second one');
  await box.fill('only once');
  await submit(form, 'Post');
  await shows(page.locator('#toast'), 'Posted once');
  assert.deepEqual([await textsBy(memo, me), await box.inputValue()], [['only once'], '']);
});

test('a form that is opened again while it sends does not send again', async (t) => {
  const [me, shop] = [await fundedWallet(stage), await newWallet(stage)];
  const page = await signIn(t, stage, me);
  const dialog = page.getByRole('dialog');
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route('**/v1/broadcast', (route) => held.then(() => route.continue()));
  await press(page, 'Send');
  await page.getByLabel('To address').fill(`${shop.address}?amount=0.001`);
  await submit(dialog, 'Send');
  await page.keyboard.press('Escape');
  await press(page, 'Send');
  await shows(dialog.getByRole('button'), 'Sending…');
  await page.getByLabel('Amount').pressSequentially('0\n');
  release();
  await vanishes(page.locator('dialog'));
  assert.equal(await shop.balance(), 100_000);
});

test('a fee that has risen is shown before it is paid, and a dropped post is a draft again', async (t) => {
  t.after(() => stage.setRelayFee(1000));
  const me = await fundedWallet(stage);
  const page = await signIn(t, stage, me);
  await follow(page, 'Feed');
  const [box, form] = [page.getByLabel('Write a post'), page.locator('.post-box')];
  await box.fill('dear');
  await shows(form, 'fee of 210 sats');
  await page.route(
    '**/v1/broadcast',
    (route) => stage.setRelayFee(5000).then(() => route.continue()),
    { times: 1 },
  );
  await submit(form, 'Post');
  await shows(alert(page), 'nothing was sent');
  await shows(form, 'fee of 1,050 sats');
  await submit(form, 'Post');
  await shows(page.locator('#balance'), '998,950');

  await stage.evict(await page.locator('article').getAttribute('data-txid'));
  await shows(page.locator('#toast'), 'dropped an action of yours');
  assert.equal(await box.inputValue(), 'dear');
});

test('a passphrase can be added, and a lock holds in every tab', async (t) => {
  const me = await fundedWallet(stage);
  const page = await signIn(t, stage, me);
  await press(page, 'Add a passphrase');
  await choosePassphrase(page);
  await press(page, 'Save');
  await vanishes(page.locator('dialog'));
  assert.ok(!(await stored(page)).includes(me.wif));
  const other = await page.context().newPage();
  await other.goto(`${stage.url}/#/wallet`);
  await other.getByLabel('Passphrase, to unlock').fill(PASSPHRASE);
  await press(other, 'Unlock');
  await press(other, 'Lock');
  await shows(page.locator('.amount'), 'Locked');
});

test('a vote that is dropped can be cast again', async (t) => {
  const me = await fundedWallet(stage);
  const { txid } = await me.poll('Again?', ['Yes', 'No']);
  const page = await signIn(t, stage, me);
  await page.goto(`${stage.url}/#/post?txid=${txid}`);
  await press(page, 'Vote for Yes');
  await submit(page.getByRole('dialog'), 'Vote');
  await shows(post(page, txid), 'Vote pending');
  await stage.evict((await memo.votes(txid).page()).items[0].txid);
  await page.getByRole('button', { name: 'Vote for No' }).waitFor();
});

test('where broadcasting is off, the page reads and says why', async (t) => {
  const mirror = await startStage(t, { isReadOnly: true });
  const txid = await mirror.post(0, 'readable');
  const page = await open(t, mirror.url);
  await shows(post(page, txid), 'readable');
  await shows(page.locator('.notice'), 'BROADCAST=true');
  assert.deepEqual(await post(page, txid).getByRole('button').allTextContents(), ['Verify']);
  assert.equal(await page.getByLabel('Write a post').count(), 0);
  assert.deepEqual(
    page.requested.filter((url) => /wallet|\.wasm/.test(url)),
    [],
  );
});

test('without an account, a reaction leads to one', async (t) => {
  const { txid } = await publish(await fundedWallet(stage), 'like me');
  const page = await open(t, stage.url);
  await post(page, txid).getByRole('button', { name: 'Like: ' }).click();
  await follow(page.getByRole('dialog'), 'create an account');
  await shows(page.locator('h1:focus'), 'Create an account');
});

test('an amount is read as people type it, and a doubtful one is refused', () => {
  for (const typed of [
    '12000',
    ' 12,000 ',
    '12 000 sats',
    '12\u202f000',
    '12’000',
    '１２０００',
    '0.00012 BCH',
    ',00012bch',
  ]) {
    assert.equal(parseAmount(typed), 12_000, typed);
  }
  for (const typed of [
    '12.000',
    '0,012',
    '1,2',
    '-5',
    '1e4',
    '0.000000001 BCH',
    '1,000 BCH',
    'BCH',
    '$5',
  ]) {
    assert.throws(() => parseAmount(typed), /whole number of sats/, typed);
  }
});
