// A client of a host's `/v1`. It loads no WASM, unless it is asked to verify.

export * from './client/token-types.js';
export * from './client/types.js';
export { MemoClient } from './client/api.js';
export { LiveFeed } from './client/feed.js';
export { ApiError } from './client/http.js';
export { List } from './client/list.js';
