// The WASM is inlined and started here, without `await`: that is the one way which needs no
// file system, fetch or bundler plugin, and which `require` can follow.

import { PACKED_WASM } from './generated/inline.js';
import { unpack } from './packing.js';
import { initSync } from './slim.js';

export * from './slim.js';

initSync(unpack(PACKED_WASM));
