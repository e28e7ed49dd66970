// The checks of proofs, which are loaded on demand.

import { loadDecoder } from '../decoder.js';

export async function loadVerifier() {
  const module_or_path = new URL('memo-decoder/generated/memo-verifier.wasm', location.href);
  const [checks] = await Promise.all([import('./checks.js'), loadDecoder()]);
  await checks.init({ module_or_path });
  return checks;
}
