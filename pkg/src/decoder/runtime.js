// Starts the WASM module, and stands between it and every call.

/** @import { ErrorCode, WasmModule, WasmSource } from "./types.js" */
import load, { initSync as loadSync } from '../generated/glue.js';
import { MemoError } from './error.js';

let isReady = false;
/** @type {Promise<unknown>} */
let lastStart = Promise.resolve();

/**
 * Starts the decoder from `memo-decoder/memo-decoder.wasm`. Only `/slim` needs it, and calls
 * after one that succeeded do nothing.
 * @param {WasmSource | Promise<WasmSource>} source A URL is fetched.
 * @returns {Promise<void>}
 */
export async function init(source) {
  try {
    const options = { module_or_path: await source };
    // In turn, so that calls which overlap start one instance.
    const start = lastStart.then(() => load(options));
    lastStart = start.catch(() => undefined);
    await start;
  } catch (cause) {
    throw loadFailed(cause);
  }
  isReady = true;
}

/**
 * `init`, for a module or bytes that are at hand.
 * @param {WasmModule} source
 * @returns {void}
 */
export function initSync(source) {
  try {
    loadSync({ module: source });
  } catch (cause) {
    throw loadFailed(cause);
  }
  isReady = true;
}

/** @param {unknown} cause */
function loadFailed(cause) {
  return new MemoError('loadFailed', `the WASM did not load: ${String(cause)}`, { cause });
}

/**
 * @param {() => unknown} exported Calls the module.
 * @returns {unknown}
 */
export function call(exported) {
  if (!isReady) {
    throw new MemoError('notInitialized', 'memo-decoder/slim needs `await init(wasm)` first');
  }
  try {
    return exported();
  } catch (thrown) {
    if (thrown instanceof Error) {
      // The module keeps no state, so it is usable even after running out of memory.
      throw new MemoError('internal', `the decoder failed: ${thrown.message}`, { cause: thrown });
    }
    const failure = /** @type {{ code: ErrorCode, message: string }} */ (thrown);
    const { code, message, ...details } = failure;
    throw new MemoError(code, message, details);
  }
}
