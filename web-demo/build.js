// `node web-demo/build.js FOLDER` writes the page there. `memo-js` must have filled pkg/src/generated.

import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { licences } from '../pkg/scripts/licences.js';

const MODULES = ['decoder', 'slp', 'verifier'].map((name) => `generated/memo-${name}.wasm`);
const site = resolve(process.argv[2]);
const assets = join(site, 'assets');

process.chdir(fileURLToPath(new URL('.', import.meta.url)));
rmSync(assets, { recursive: true, force: true });
cpSync('assets', assets, { recursive: true });
cpSync('index.html', join(site, 'index.html'));
for (const wasm of MODULES) cpSync(`../pkg/src/${wasm}`, join(site, 'memo-decoder', wasm));
const { output } = await build({
  input: { main: 'src/main.jsx', graphql: 'src/graphql/main.jsx' },
  tsconfig: false,
  // The client's own way to the verifier, with inlined WASM. The page has src/proofs/verifier.js.
  external: ['../verify.js'],
  transform: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  output: { dir: assets, minify: true, comments: false },
});
writeFileSync(join(assets, 'licences.txt'), licences(output));
