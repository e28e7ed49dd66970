// `TextDecoder` and `TextEncoder`, also under Jest's jsdom, which has neither. The stand-ins do
// only what this package asks of them: whole strings, and bytes that are valid UTF-8.

const LONE_SURROGATE = /\p{Surrogate}/gu;

class UriDecoder {
  decode(bytes = new Uint8Array()) {
    const escaped = Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, '0')}`);
    return decodeURIComponent(escaped.join(''));
  }
}

class UriEncoder {
  encode(text = '') {
    const units = encodeURIComponent(text.replace(LONE_SURROGATE, '\ufffd')).match(/%..|./g);
    return Uint8Array.from(units ?? [], (unit) =>
      unit.length > 1 ? parseInt(unit.slice(1), 16) : unit.charCodeAt(0),
    );
  }
}

/** @type {new () => { decode(bytes?: Uint8Array): string }} */
export const TextDecoder = globalThis.TextDecoder ?? UriDecoder;
/** @type {new () => { encode(text?: string): Uint8Array }} */
export const TextEncoder = globalThis.TextEncoder ?? UriEncoder;
