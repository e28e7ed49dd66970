// Servers on loopback that know nothing of the page.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, request as forward } from 'node:http';
import { extname, join } from 'node:path';

const TYPES = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** Serves `folder`, and notes the path and headers of each request. */
export async function serveFolder(folder) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, 'http://127.0.0.1').pathname.replace(/\/$/, '/index.html');
    requests.push({ path, headers: request.headers });
    const content = await readFile(join(folder, path)).catch(() => null);
    response.writeHead(content ? 200 : 404, {
      'content-type': TYPES[extname(path)] ?? 'text/plain',
    });
    response.end(content);
  });
  return { ...(await listen(server)), requests };
}

/** Passes what is under `prefix` on to `host`, and has nothing else. */
export function serveUnder(prefix, host) {
  const server = createServer((request, response) => {
    if (!request.url.startsWith(`${prefix}/`)) return void response.writeHead(404).end();
    const url = host + request.url.slice(prefix.length);
    const upstream = forward(url, { headers: request.headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    response.on('close', () => upstream.destroy());
    upstream.on('error', () => response.destroy()).end();
  });
  return listen(server);
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}
