import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const TOOLING = [
  '*.js',
  '**/tests/**',
  'examples/*.js',
  'pkg/bench/**',
  'pkg/scripts/**',
  'web-demo/build.js',
];

export default defineConfig(
  globalIgnores(['**/target', 'pkg/dist', 'pkg/src/generated']),
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  {
    // Browser tests hand functions to the page.
    files: TOOLING,
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    files: ['web-demo/src/**/*.{js,jsx}'],
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
  },
  {
    // The package runs anywhere, and no `any` may pass through it.
    files: ['pkg/src/**/*.js'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      globals: globals['shared-node-browser'],
      parserOptions: { projectService: true },
    },
  },
);
