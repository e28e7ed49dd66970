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

function optimizeWasm(name, output) {
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const files = [`src/generated/${name}`, '--output', output];
  runTool('binaryen/bin/wasm-opt', ['-Os', '--strip-target-features', ...features, ...files]);
  return readFileSync(output);
}

function inlineWasm(name, bytes) {
  const text = JSON.stringify(pack(bytes));
  writeFileSync(`src/generated/${name}.js`, `export const PACKED_WASM = ${text};\n`);
  writeFileSync(`src/generated/${name}.d.ts`, 'export const PACKED_WASM: string;\n');
}

async function bundle(format) {
  const output = { format, dir: `dist/${format}`, comments: false, dynamicImportInCjs: false };
  const apart = (input, entries) =>
    build({
      input,
      platform: 'neutral',
      plugins: [{ name: 'entries', resolveId: keepEntries(entries) }],
      // The entries share one decoder, so the default one also starts a library's `/slim`.
      output: { ...output, chunkFileNames: 'shared.js' },
    });
  await apart(['src/index.js', 'src/slim.js', 'src/client.js'], ['verify']);
  // Apart, so that the other entries stay as they are. The wallet's libraries are inside it.
  await apart('src/verify.js', ['index', 'slim']);
  await apart('src/slp.js', ['slim']);
  const wallet = await apart('src/wallet.js', ['index', 'slim', 'client']);
  writeFileSync('dist/LICENSES.txt', licences(wallet.output));
}

function keepEntries(entries) {
  return (source, importer) => {
    const [, entry] = /^\.\.?\/(\w+)\.js$/.exec(source) ?? [];
    const isOurs = entries.includes(entry) && !importer.includes('node_modules');
    return isOurs ? { id: `./${entry}.js`, external: true, moduleSideEffects: true } : null;
  };
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
inlineWasm('inline', optimizeWasm('memo-decoder.wasm', 'dist/memo-decoder.wasm'));
inlineWasm('inline-verifier', optimizeWasm('memo-verifier.wasm', 'src/generated/optimized.wasm'));
inlineWasm('inline-slp', optimizeWasm('memo-slp.wasm', 'src/generated/optimized.wasm'));
await bundle('esm');
await bundle('cjs');
runTool('typescript/bin/tsc', ['--project', 'tsconfig.json']);
cpSync('dist/esm', 'dist/cjs', { recursive: true, filter: (path) => !path.endsWith('.js') });
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
copyFileSync('../LICENSE', 'LICENSE');
