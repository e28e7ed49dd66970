// Runs both READMEs' examples from the tarball. A comment after `console.log` is what it prints.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { firstLog, launchChromium } from './support/chromium.js';
import { ROOT } from './support/data.js';
import { Project } from './support/project.js';
import { assertTypeChecks } from './support/typescript.js';
import { fundedWallet } from './support/wallet.js';

const [project, stage] = await Promise.all([Project.create(), Stage.start()]);
after(() => Promise.all([project.remove(), stage.close()]));
const alice = await fundedWallet(stage);
await alice.publish({ action: 'setName', name: 'Alice' });
await alice.publish({ action: 'post', text: 'Hello, Memo!' });
await stage.mine();
await stage.act(1, 0x0c, 'news', 'Just in');

async function inBrowser(file) {
  const browser = await launchChromium();
  try {
    return (await firstLog(browser, `${project.url}/${file}`)).text;
  } finally {
    await browser.close();
  }
}

const wallet = await fundedWallet(stage);
const READMES = {
  package: project.path('node_modules/memo-decoder/README.md'),
  project: `${ROOT}README.md`,
};
const examples = Object.entries(READMES).flatMap(([name, path]) => {
  const readme = readFileSync(path, 'utf8');
  return [...readme.matchAll(/^```(js|cjs|html)\n(.*?)^```/gms)].map((match) => {
    const line = readme.slice(0, match.index).split('\n').length;
    return { file: `${name}-line-${line}.${match[1]}`, code: match[2] };
  });
});
for (const { file, code } of examples) {
  await project.write(
    file,
    code.replaceAll('http://127.0.0.1:5021', stage.url).replace('YOUR_KEY', wallet.wif),
  );
}

for (const { file, code } of examples) {
  test(`the example ${file}`, async () => {
    const expected = [...code.matchAll(/console\.log.*; \/\/ (.*)/g)].map((match) => match[1]);
    const printed = await (file.endsWith('html') ? inBrowser(file) : project.node(file));
    assert.deepEqual(printed.trim(), expected.join('\n'));
  });
}

test('the examples pass the type checker, without the DOM’s types', () => {
  const scripts = examples.filter(({ file }) => file.endsWith('js'));
  assert.ok(scripts.length > 0);
  assertTypeChecks(
    scripts.map(({ file }) => project.path(file)),
    ['es2022'],
  );
});
