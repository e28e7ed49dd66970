// Talks to the address that served the page.

/** @typedef {{ query: string, variables?: unknown }} Params */

/** Numbers stay as they were written, since amounts may exceed what JavaScript's hold. */
const TOKENS = /"(?:[^"\\]|\\.)*"|\{\}|\[\]|[^\s]/g;

/**
 * @param {Params} params
 * @param {AbortSignal} [signal]
 */
export async function post(params, signal) {
  const headers = { 'content-type': 'application/json' };
  const body = JSON.stringify(params);
  return (await fetch(location.pathname, { method: 'POST', headers, body, signal })).text();
}

/**
 * Resolves when the subscription is over.
 * @param {Params} params
 * @param {(json: string) => void} show
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function subscribe(params, show, signal) {
  const url = `${location.origin.replace('http', 'ws')}${location.pathname}`;
  const socket = new WebSocket(url, 'graphql-transport-ws');
  const send = (/** @type {object} */ message) => socket.send(JSON.stringify(message));
  signal.addEventListener('abort', () => socket.close());
  socket.onopen = () => send({ type: 'connection_init' });
  return new Promise((resolve, reject) => {
    socket.onclose = ({ reason }) =>
      signal.aborted ? resolve() : reject(new Error(reason || 'the connection has ended'));
    socket.onmessage = ({ data }) => {
      const { type, payload } = JSON.parse(data);
      if (type === 'connection_ack') send({ id: '1', type: 'subscribe', payload: params });
      if (type === 'next') show(data.slice(data.indexOf('{', 1), -1));
      if (type === 'error') show(JSON.stringify({ errors: payload }));
      if (type === 'error' || type === 'complete') {
        resolve();
        socket.close();
      }
    };
  });
}

/** @param {string} json */
export function indented(json) {
  let depth = 0;
  const line = () => `\n${'  '.repeat(Math.max(depth, 0))}`;
  return json.replace(TOKENS, (token) => {
    if (token === '{' || token === '[') depth += 1;
    if (token === '}' || token === ']') depth -= 1;
    if (['{', '[', ','].includes(token)) return token + line();
    if (['}', ']'].includes(token)) return line() + token;
    return token === ':' ? ': ' : token;
  });
}
