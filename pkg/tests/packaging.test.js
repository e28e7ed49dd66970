// The tarball, as people install it, in every environment that its README names.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { hexToBin, lockingBytecodeToCashAddress } from '@bitauth/libauth';
import * as vite from 'vite';
import webpack from 'webpack';
import { firstLog, launchChromium } from './support/chromium.js';
import { ROOT, jsonLines, shared, story } from './support/data.js';
import { Project, run } from './support/project.js';

const vectors = shared('vectors/memo.jsonl');
const vectorRows = vectors.skip ? [] : jsonLines(vectors.path);
const storyRows = Object.entries(story.txs)
  .filter(([, tx]) => tx.signer && tx.actions.length > 0 && !tx.impersonates)
  .map(([txid, { hex, signer }]) => ({ kind: 'tx', hex, txid, signer }));

const project = await Project.create();
await project.write('rows.json', JSON.stringify([...storyRows, ...vectorRows]));
const browser = await launchChromium();
after(() => Promise.all([browser.close(), project.remove()]));

const visit = async (page, url = project.url) => (await firstLog(browser, `${url}/${page}`)).text;
const viteConfig = () => ({ root: project.folder, configFile: false, logLevel: 'warn' });

const CONSUMERS = {
  'Node, by import': () => project.node('node.js'),
  'Node, by require': () => project.node('node.cjs'),
  async "Jest's jsdom"() {
    const jest = join(ROOT, 'node_modules/.bin/jest');
    const config = { testEnvironment: 'jsdom', testRegex: 'jsdom\\.cjs$', transform: {} };
    await run(jest, ['--no-cache', '--config', JSON.stringify(config)], project.folder);
    return readFileSync(project.path('jsdom.json'), 'utf8');
  },
  'a bare module script': () => visit('bare.html'),
  '/slim under a strict CSP': () => visit('slim.html'),
  '/slim in a worker': () => visit('worker.html'),
  async "Vite's build"() {
    await vite.build({ ...viteConfig(), base: './', build: { outDir: 'vite' } });
    return visit('vite/index.html');
  },
  async "Vite's development server"() {
    const server = await vite.createServer({
      ...viteConfig(),
      server: { host: '127.0.0.1', port: 0 },
      optimizeDeps: { entries: 'index.html' },
    });
    try {
      await server.listen();
      return await visit('', `http://127.0.0.1:${server.httpServer.address().port}`);
    } finally {
      await server.close();
    }
  },
  async webpack() {
    const stats = await promisify(webpack)({
      mode: 'production',
      context: project.folder,
      entry: './bundled.js',
      output: { path: project.path('webpack') },
    });
    assert.ok(!stats.hasErrors() && !stats.hasWarnings(), stats.toString());
    return visit('webpack.html');
  },
};

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function respelled(entry) {
  const respell = ([key, value]) =>
    key === 'action' || key === 'error' ? [key, camelCase(value)] : [camelCase(key), value];
  return Object.fromEntries(Object.entries(entry).map(respell));
}

function mainnetAddress(user) {
  const bytecode = hexToBin(`76a914${story.users[user].hash160}88ac`);
  return lockingBytecodeToCashAddress({ bytecode }).address;
}

for (const [name, consume] of Object.entries(CONSUMERS)) {
  describe(name, () => {
    let output;
    const results = async () => JSON.parse(await (output ??= consume()));

    test('decodes the story', async () => {
      const found = (await results()).slice(0, storyRows.length);
      assert.deepEqual(
        found.map(({ decoded }) => [decoded.txid, decoded.signer]),
        storyRows.map(({ txid, signer }) => [txid, mainnetAddress(signer)]),
      );
    });

    test('passes memo.jsonl', { skip: vectors.skip }, async () => {
      const found = (await results()).slice(storyRows.length);
      assert.ok(vectorRows.length >= 146);
      let identical = 0;
      for (const [index, { id, kind, hex, txid, expect }] of vectorRows.entries()) {
        const { decoded, encoded } = found[index];
        const errors = decoded.errors.map(({ vout, code, error }) => ({ vout, code, error }));
        assert.deepEqual(
          { ...decoded, errors, id },
          {
            ...(kind === 'tx' && { txid, signer: expect.signer, verified: false }),
            actions: expect.actions.map(respelled),
            errors: expect.errors.map(respelled),
            id,
          },
        );
        for (const [at, { script, action, error }] of encoded.entries()) {
          if (error) {
            assert.match(error, /TooLong$/, id);
            continue;
          }
          assert.ok(hex.includes(script), id);
          assert.equal(action.action, decoded.actions[at].action, id);
          identical++;
        }
      }
      assert.ok(identical > 100, `${identical}`);
    });
  });
}

for (const [entry, page, limit] of [
  ['the default entry', 'bare.html', 60_000],
  ['the wallet', 'wallet.html', 130_000],
]) {
  test(`all that ${entry} loads is at most ${limit} bytes gzipped`, async (t) => {
    const { requests } = await firstLog(browser, `${project.url}/${page}`);
    const paths = requests.map((url) => new URL(url).pathname);
    const sizes = paths
      .filter((path) => path.includes('memo-decoder'))
      .map((path) => gzipSync(readFileSync(project.path(path))).length);
    const total = sizes.reduce((sum, size) => sum + size);
    t.diagnostic(`${total} bytes in ${sizes.length} files`);
    assert.ok(total <= limit, `${total}`);
  });
}

test('the verifier adds at most 25,000 bytes gzipped, and a client loads it only when asked', async (t) => {
  const size = gzipSync(readFileSync(project.path('node_modules/memo-decoder/dist/esm/verify.js')));
  t.diagnostic(`${size.length} bytes`);
  assert.ok(size.length <= 25_000, `${size.length}`);
  const { text, requests } = await firstLog(browser, `${project.url}/verify.html`);
  const files = requests
    .filter((it) => it.includes('memo-decoder'))
    .map((it) => it.split('/').pop());
  assert.ok(
    files.every((it) => /^(client|index|shared\d*|slim|verify)\.js$/.test(it)),
    `${files}`,
  );
  assert.equal(text, mainnetAddress(storyRows[0].signer));
  assert.equal(await project.node('verify.cjs'), 'false invalid true\n');
});

test('the wallet derives the same address by a bare module script and by require', async () => {
  // BIP39's first test phrase, at Bitcoin Cash's usual path.
  const address = 'bitcoincash:qqyx49mu0kkn9ftfj6hje6g2wfer34yfnq5tahq3q6';
  assert.equal(await visit('wallet.html'), address);
  assert.equal(await project.node('wallet.cjs'), `${address}\n`);
});

test('a bundle keeps the start-up when it imports one function, or only /slim’s', async () => {
  await project.write(
    'shaken.js',
    `import 'memo-decoder';
     import { textBytesLeft } from 'memo-decoder/slim';
     console.log(textBytesLeft({ action: 'post' }));`,
  );
  await project.write(
    'named.js',
    `import { textBytesLeft } from 'memo-decoder';
     console.log(textBytesLeft({ action: 'post' }));`,
  );
  for (const entry of ['shaken.js', 'named.js']) {
    const output = { path: project.path('shaken'), filename: 'main.cjs' };
    await promisify(webpack)({ mode: 'production', entry: project.path(entry), output });
    assert.equal(await project.node('shaken/main.cjs'), '217\n');
  }
});

test('it has a licence, and no dependency, script or `any`', () => {
  const folder = project.path('node_modules/memo-decoder');
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  assert.deepEqual(
    Object.keys(manifest).filter((key) => /dependencies|scripts/i.test(key)),
    [],
  );
  assert.deepEqual(readdirSync(folder), ['LICENSE', 'README.md', 'dist', 'package.json']);
  const declarations = readdirSync(folder, { recursive: true }).filter((it) => /\.ts$/.test(it));
  assert.ok(declarations.length > 0);
  for (const name of declarations) {
    const code = readFileSync(join(folder, name), 'utf8').replace(/\/\*.*?\*\//gs, '');
    assert.doesNotMatch(code, /\bany\b/, name);
  }
});

test('its version is the workspace’s', () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'pkg/package.json'), 'utf8'));
  assert.equal(
    readFileSync(join(ROOT, 'Cargo.toml'), 'utf8').match(/^version = "(.*)"/m)[1],
    version,
  );
});

const tool = (name, args) => run(join(ROOT, 'node_modules/.bin', name), args, project.folder);

test('publint finds nothing', async () => {
  assert.match(
    await tool('publint', ['--strict', '--level', 'warning', project.tarball]),
    /All good/,
  );
});

test('its types resolve in every mode', async () => {
  const args = [
    project.tarball,
    '--no-definitely-typed',
    '--entrypoints',
    '.',
    'slim',
    'client',
    'slp',
    'verify',
    'wallet',
  ];
  assert.match(await tool('attw', args), /No problems found/);
});
