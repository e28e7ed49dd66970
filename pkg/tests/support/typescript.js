import assert from 'node:assert/strict';
import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './data.js';

/** Checks files strictly, with the declarations that they import. */
export function assertTypeChecks(files, lib = ['es2022', 'dom']) {
  const program = ts.createProgram(files, {
    strict: true,
    noUncheckedIndexedAccess: true,
    allowJs: true,
    checkJs: true,
    noEmit: true,
    skipDefaultLibCheck: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
    lib: lib.map((name) => `lib.${name}.d.ts`),
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
  });
  const ours = program.getSourceFiles().filter(({ fileName }) => !isLibrary(fileName));
  const problems = ours.flatMap((file) => ts.getPreEmitDiagnostics(program, file));
  assert.equal(ts.formatDiagnostics(problems, ts.createCompilerHost({})), '');
}

const isLibrary = (path) => path.startsWith(join(ROOT, 'node_modules'));
