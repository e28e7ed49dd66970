// `node web-demo/build.js FOLDER` writes the page there. `memo-js` must have filled pkg/src/generated.

import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { licences } from '../pkg/scripts/licences.js';

const WASM = 'generated/memo-decoder.wasm';
const site = resolve(process.argv[2]);
const assets = join(site, 'assets');

process.chdir(fileURLToPath(new URL('.', import.meta.url)));
rmSync(assets, { recursive: true, force: true });
cpSync('assets', assets, { recursive: true });
cpSync('index.html', join(site, 'index.html'));
cpSync(`../pkg/src/${WASM}`, join(site, 'memo-decoder', WASM));
const { output } = await build({
  input: 'src/main.jsx',
  tsconfig: false,
  transform: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  output: { dir: assets, minify: true, comments: false },
});
writeFileSync(join(assets, 'licences.txt'), licences(output));
