import assert from 'node:assert/strict';
import test from 'node:test';

import { clipboard, open, press, shows, startStage } from './support/browser.js';
import { addressOf, blocks, transaction, transactions } from './support/story.js';

const stage = await startStage();
const REPLY = transaction('reply');

async function inspector(t) {
  const page = await open(t, `${stage.url}/#/inspect`);
  await page.getByLabel('Network').selectOption('regtest');
  return page;
}

const input = (page) => page.getByLabel('Transaction, script or block');
const field = (page, name) => page.getByRole('option', { name: `${name}: ` });

async function giveSpent(page, { spends }) {
  await page.getByText('Spent outputs:').click();
  await page.getByLabel('The locking script').fill(spends.map(({ script }) => script).join('\n'));
}

test('pasted hex is decoded in the page, and its signature proves its signer', async (t) => {
  const page = await inspector(t);
  page.requested.length = 0;
  await input(page).fill(` "0x${REPLY.hex.toUpperCase().replace(/.{64}/g, '$&\n')}"\n`);

  await shows(page.locator('.finding'), 'Hello, Alice.');
  await shows(page.locator('.finding'), REPLY.actions[0].target);
  await shows(page.locator('.result'), REPLY.txid);
  await shows(page.locator('.signer'), `Proven${addressOf('bob')}`);
  assert.deepEqual(
    page.requested.filter((url) => !/\/(v1\/status|v1\/events|assets\/|memo-decoder\/)/.test(url)),
    [],
  );
});

test('a signer that cannot be proven is inferred, until spent outputs match it', async (t) => {
  const carrier = Object.values(transactions).find(
    (it) => it.signer && it.spends.length > 1 && !it.impersonates,
  );
  const page = await inspector(t);
  await input(page).fill(carrier.hex);
  await shows(page.locator('.signer'), new RegExp(`Inferred${addressOf(carrier.signer)}.*forger`));
  await giveSpent(page, carrier);
  await shows(
    page.locator('.signer'),
    new RegExp(`Coin matches${addressOf(carrier.signer)}.*may be false`),
  );
});

test('a forged author is believed only until the spent output is given', async (t) => {
  const forgery = transaction('forgery, mined only');
  const page = await inspector(t);
  await input(page).fill(forgery.hex);
  await shows(page.locator('.signer .badge'), 'Inferred');
  const victim = await page.locator('.signer .mono').textContent();

  await giveSpent(page, forgery);
  await shows(page.locator('.signer .badge'), 'Nobody');
  await shows(page.locator('.signer .notice'), victim);
});

test('a field is explained on hover, and by the keyboard', async (t) => {
  const page = await inspector(t);
  const note = page.getByRole('note');
  await input(page).fill(REPLY.hex);
  await shows(note, '6d03: Reply');

  await field(page, 'Payee').hover();
  await shows(note, addressOf('bob'));

  await page.getByText('Spent outputs:').focus();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Home');
  await shows(note, 'Version4 bytes at offset 0');
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('ArrowRight');
  await shows(note, REPLY.spends[0].txid);
  await page.keyboard.press('End');
  await shows(note, `Lock time4 bytes at offset ${REPLY.hex.length / 2 - 4}`);
});

test('the map has every byte of every recorded transaction, once and in order', async (t) => {
  const page = await inspector(t);
  const maps = await input(page).evaluate(
    async (box, inputs) => {
      const all = [];
      for (const hex of inputs) {
        box.value = hex;
        box.dispatchEvent(new Event('input'));
        await new Promise((resolve) => setTimeout(resolve));
        all.push(
          [...document.querySelectorAll('.byte-field')].map((it) => [
            it.dataset.kind,
            it.textContent,
          ]),
        );
      }
      return all;
    },
    transactions.map(({ hex }) => hex),
  );

  for (const [index, { hex, label, actions, open: isOpen }] of transactions.entries()) {
    const pattern = maps[index].map(([, text]) =>
      text
        .replace(/… ([\d,]+) more/, (_, more) => `.{${2 * more.replace(',', '')}}`)
        .replaceAll(' ', ''),
    );
    assert.match(hex, new RegExp(`^${pattern.join('')}$`), label);
    if (isOpen || label.startsWith('forgery')) continue;
    const texts = maps[index]
      .filter(([kind]) => kind === 'text')
      .map(([, text]) => text.replaceAll(' ', ''));
    for (const { text } of actions.filter(
      (it) => it.text && it.text.length < 256 && !it.text.includes('\ufffd'),
    )) {
      assert.ok(texts.includes(Buffer.from(text).toString('hex')), label);
    }
  }
});

test('a rejected output is shown as an error, with its faulty bytes marked', async (t) => {
  const page = await inspector(t);
  await input(page).fill(transaction('a malformed Memo output').hex);
  await shows(page.locator('.finding'), /Field length6d04Output 0/);
  await shows(page.locator('.finding'), 'The good half');
  assert.equal(await field(page, 'Rejected push').textContent(), '34 a0 40 05 bc');

  await input(page).fill('6a026d02056869');
  await shows(page.locator('.finding'), 'Malformed script');
  assert.equal(await field(page, 'Truncated push').textContent(), '05 68 69');
});

test('bad input says what is wrong, and the next input works', async (t) => {
  const page = await inspector(t);
  for (const [text, code] of [
    ['02zz', 'invalidHex'],
    [REPLY.hex.slice(0, 200), 'truncated'],
    [`${REPLY.hex}00`, 'trailingBytes'],
  ]) {
    await input(page).fill(text);
    await shows(page.locator('.result .notice'), code);
    assert.equal(await input(page).getAttribute('aria-invalid'), 'true');
  }
  await input(page).fill(REPLY.hex);
  await shows(page.locator('.finding'), 'Hello, Alice.');
  assert.equal(await input(page).getAttribute('aria-invalid'), 'false');
});

test('a dropped block lists its Memo transactions, and each opens', async (t) => {
  const block = blocks.find(({ hex }) => hex.includes(REPLY.hex));
  const page = await inspector(t);
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], 'block.bin'));
      return transfer;
    },
    [...Buffer.from(block.hex, 'hex')],
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });

  await shows(page.locator('.result'), block.hash);
  const row = page.locator('.memo-transaction', { hasText: REPLY.txid.slice(0, 6) });
  await row.locator('summary').click();
  await shows(row.locator('.finding'), 'Hello, Alice.');
  assert.equal(
    (await row.locator('.byte-field').allTextContents()).join('').replaceAll(' ', ''),
    REPLY.hex,
  );
});

test('a large file of hex is read, and shown a part at a time', async (t) => {
  const count = 5000;
  const header = blocks[1].hex.slice(0, 160);
  const size = Buffer.from([0xfd, count & 0xff, count >> 8]).toString('hex');
  const buffer = Buffer.from(`${header}${size}${REPLY.hex.repeat(count)}\n`);
  const page = await inspector(t);
  await page
    .getByLabel('Open a file')
    .setInputFiles({ name: 'large.hex', mimeType: 'text/plain', buffer });

  await shows(page.locator('.result'), 'With Memo5,000');
  assert.equal(await page.locator('.memo-transaction').count(), 50);
  await press(page, 'Show more');
  assert.equal(await page.locator('.memo-transaction').count(), 100);
  assert.equal(await page.getByRole('button', { name: 'Copy link' }).count(), 0);
});

test('each example shows what its label says', async (t) => {
  const expected = {
    Reply: /Hello, Alice\..*Proven/s,
    Tip: /Like6d04.*Proven/s,
    Poll: /Tea or coffee\?/,
    'Three actions': /Set profile.*Post.*Follow/s,
    CashTokens: /Like6d04.*ef 6d 40 23/s,
    Malformed: /Errors/,
    'Forged author': /Nobody/,
    Script: /Topic message.*Just one output/s,
    Block: /Memo transactions/,
  };
  const page = await inspector(t);
  const labels = await page
    .getByRole('group', { name: 'Examples' })
    .getByRole('button')
    .allTextContents();
  assert.deepEqual(labels, Object.keys(expected));
  for (const label of labels) {
    await press(page, label);
    await shows(page.locator('.result'), expected[label]);
  }
});

test('a copied link opens the same result elsewhere', async (t) => {
  const page = await inspector(t);
  await press(page, 'Reply');
  await press(page, 'Copy link');
  await shows(page.locator('#toast'), 'Copied');

  const other = await open(t, await clipboard(page));
  await shows(other.locator('.signer'), `Proven${addressOf('bob')}`);
  assert.equal(
    await other.locator('.result').textContent(),
    await page.locator('.result').textContent(),
  );
});

test('a txid is looked up only when asked', async (t) => {
  const txid = await stage.post(0, 'found by its txid');
  const page = await inspector(t);
  await input(page).fill('ab'.repeat(32));
  await press(page, 'Look it up');
  await shows(page.locator('.result .notice'), 'No Memo transaction has this txid');

  await input(page).fill(txid);
  await page.getByRole('button', { name: 'Look it up' }).waitFor();
  assert.ok(!page.requested.some((url) => url.includes(txid)));
  await press(page, 'Look it up');
  await shows(page.locator('.finding'), 'found by its txid');
});
