// The WASM is inlined and started here, without `await`: that is the one way which needs no
// file system, fetch or bundler plugin, and which `require` can follow.

import { initSync } from "./decoder/runtime.js";
import { WASM_BASE64 } from "./generated/base64.js";

export * from "./slim.js";

const binary = atob(WASM_BASE64);
const wasm = new Uint8Array(binary.length);
for (let i = 0; i < wasm.length; i++) wasm[i] = binary.charCodeAt(i);
initSync(wasm);
