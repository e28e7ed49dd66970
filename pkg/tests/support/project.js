// A project outside the checkout, with the packed tarball installed.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './data.js';

const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.wasm': 'application/wasm',
};

export async function run(command, args, cwd) {
  try {
    const options = { cwd, maxBuffer: Infinity, timeout: 300_000 };
    return (await promisify(execFile)(command, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

export class Project {
  folder = '';
  tarball = '';
  url = '';
  #server = createServer((request, response) => this.#serve(request, response));

  /** It starts as a copy of `consumers/`, and is served at `url`. */
  static async create() {
    const project = new Project();
    const folder = (project.folder = await mkdtemp(join(tmpdir(), 'memo-decoder-')));
    await cp(new URL('../consumers', import.meta.url), folder, { recursive: true });
    await project.write('package.json', '{ "private": true, "type": "module" }');
    const packed = await run('npm', ['pack', '--silent', join(ROOT, 'pkg')], folder);
    project.tarball = project.path(packed.trim());
    await run('npm', ['install', '--offline', '--no-audit', project.tarball], folder);
    await once(project.#server.listen(0, '127.0.0.1'), 'listening');
    project.url = `http://127.0.0.1:${project.#server.address().port}`;
    return project;
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    return writeFile(this.path(name), content);
  }

  node(script) {
    return run(process.execPath, [script], this.folder);
  }

  async remove() {
    this.#server.close();
    await rm(this.folder, { recursive: true });
  }

  async #serve(request, response) {
    const { pathname } = new URL(request.url, this.url);
    const body = await readFile(this.path(pathname)).catch(() => null);
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(pathname)] ?? '' });
    response.end(body);
  }
}
