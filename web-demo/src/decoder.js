// The decoder's WASM, which a reader of the feed never has to load.

import { signal } from '@preact/signals';
import { init } from '#pkg/slim.js';

export const isDecoderReady = signal(false);

export async function loadDecoder() {
  await init(new URL('memo-decoder/generated/memo-decoder.wasm', location.href));
  isDecoderReady.value = true;
}
