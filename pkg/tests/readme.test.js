// Runs the README's examples from the tarball. A comment after `console.log` is what it prints.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { firstLog, launchChromium } from './support/chromium.js';
import { Project } from './support/project.js';
import { assertTypeChecks } from './support/typescript.js';

const [project, stage] = await Promise.all([Project.create(), Stage.start()]);
after(() => Promise.all([project.remove(), stage.close()]));
await stage.name(0, 'Alice');
await stage.post(0, 'Hello, Memo!');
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

const readme = readFileSync(project.path('node_modules/memo-decoder/README.md'), 'utf8');
const examples = [...readme.matchAll(/^```(js|cjs|html)\n(.*?)^```/gms)].map((match) => {
  const line = readme.slice(0, match.index).split('\n').length;
  return { line, file: `line-${line}.${match[1]}`, code: match[2] };
});
for (const { file, code } of examples) {
  await project.write(file, code.replaceAll('http://127.0.0.1:5021', stage.url));
}

for (const { line, file, code } of examples) {
  test(`the example at line ${line}`, async () => {
    const expected = [...code.matchAll(/console\.log.*; \/\/ (.*)/g)].map((match) => match[1]);
    const printed = await (file.endsWith('html') ? inBrowser(file) : project.node(file));
    assert.deepEqual(printed.trim().split('\n'), expected);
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
