// The decoder without its WASM, which the caller passes to `init` or `initSync`.

export * from './decoder/types.js';
export { addressFromScript, parseAddress } from './decoder/address.js';
export { toBytes, toHex } from './decoder/bytes.js';
export { decodeBlock, decodeScript, decodeTransaction } from './decoder/decode.js';
export { actionLayouts, encodeAction, textBytesLeft } from './decoder/encode.js';
export { MemoError } from './decoder/error.js';
export { init, initSync } from './decoder/runtime.js';
