// Makes dist/ from src/, once `memo-js` has written the WASM and its glue to src/generated.

import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { licences } from './licences.js';
import { pack } from '../src/packing.js';

// What Rust turns on by default.
const FEATURES = [
  'bulk-memory',
  'multivalue',
  'nontrapping-float-to-int',
  'reference-types',
  'sign-ext',
];

function runTool(script, args) {
  const path = createRequire(import.meta.url).resolve(script);
  execFileSync(process.execPath, [path, ...args], { stdio: 'inherit' });
}

function optimizeWasm() {
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const files = ['src/generated/memo-decoder.wasm', '--output', 'dist/memo-decoder.wasm'];
  runTool('binaryen/bin/wasm-opt', ['-Os', '--strip-target-features', ...features, ...files]);
}

function inlineWasm() {
  const text = JSON.stringify(pack(readFileSync('dist/memo-decoder.wasm')));
  writeFileSync('src/generated/inline.js', `export const PACKED_WASM = ${text};\n`);
  writeFileSync('src/generated/inline.d.ts', 'export const PACKED_WASM: string;\n');
}

async function bundle(format) {
  await build({
    input: ['src/index.js', 'src/slim.js', 'src/client.js'],
    platform: 'neutral',
    // The entries share one decoder, so the default one also starts a library's `/slim`.
    output: { format, dir: `dist/${format}`, chunkFileNames: 'shared.js', comments: false },
  });
  // Apart, so that the other entries stay as they are. Its libraries are inside it.
  const { output } = await build({
    input: 'src/wallet.js',
    platform: 'neutral',
    plugins: [{ name: 'entries', resolveId: keepEntry }],
    output: { format, dir: `dist/${format}`, comments: false },
  });
  writeFileSync('dist/LICENSES.txt', licences(output));
}

function keepEntry(source, importer) {
  const [, entry] = /^\.\.?\/((?:index|slim|client)\.js)$/.exec(source) ?? [];
  const isOurs = entry && !importer.includes('node_modules');
  return isOurs ? { id: `./${entry}`, external: true, moduleSideEffects: true } : null;
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
optimizeWasm();
inlineWasm();
await bundle('esm');
await bundle('cjs');
runTool('typescript/bin/tsc', ['--project', 'tsconfig.json']);
cpSync('dist/esm', 'dist/cjs', { recursive: true, filter: (path) => !path.endsWith('.js') });
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
copyFileSync('../LICENSE', 'LICENSE');
