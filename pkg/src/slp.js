// Reads SLP's messages. Its WASM is inlined, and it does not load the decoder's.

import { PACKED_WASM } from './generated/inline-slp.js';
import { initSync } from './generated/slp.js';
import { unpack } from './packing.js';

export * from './slp/types.js';
export { MemoError } from './slim.js';
export { decodeSlp, findSlp } from './slp/decode.js';

initSync({ module: unpack(PACKED_WASM) });
