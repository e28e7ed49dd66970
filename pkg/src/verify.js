// Checks what a host says, by signatures and proof of work. Its WASM is inlined, as the decoder's is.

import './index.js';
import { PACKED_WASM } from './generated/inline-verifier.js';
import { initSync } from './generated/verifier.js';
import { unpack } from './packing.js';

export * from './verify/types.js';
export { MemoError } from './slim.js';
export { verifyPost } from './verify/post.js';
export { verifyAuthor, verifyProof } from './verify/proof.js';

initSync({ module: unpack(PACKED_WASM) });
