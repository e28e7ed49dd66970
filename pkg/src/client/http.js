// Requests, and what can go wrong with them.

/** @import { ApiErrorCode, Fetch } from "./types.js" */

/** @typedef {Record<string, string | number | boolean | Date | readonly string[] | null | undefined>} Query */

/** A request that failed. One that was aborted rejects with its signal's reason instead. */
export class ApiError extends Error {
  /**
   * @param {ApiErrorCode} code
   * @param {string} message
   * @param {{ status?: number, parameter?: string | undefined, problem?: string | undefined, cause?: unknown }} [details]
   */
  constructor(code, message, { status, parameter, problem, cause } = {}) {
    super(message, cause === undefined ? {} : { cause });
    this.name = 'ApiError';
    /** Stable, unlike the message. */
    this.code = code;
    /** The HTTP status, if there was an answer. */
    this.status = status;
    /** The parameter that the host refused. */
    this.parameter = parameter;
    /** The host's own code on the routes for wallets, such as `rejected`. */
    this.problem = problem;
  }
}

/**
 * Whether asking again would get the same answer.
 * @param {unknown} error
 */
export function isRefusal(error) {
  return error instanceof ApiError && (error.code === 'badRequest' || error.code === 'notFound');
}

export class Http {
  #base;
  #fetch;

  /**
   * @param {string | URL} base
   * @param {Fetch} fetch
   */
  constructor(base, fetch) {
    const text = String(base);
    if (!/^https?:\/\/[^/]/i.test(text)) {
      throw new TypeError(`expected a host's URL, such as http://127.0.0.1:5021, found "${text}"`);
    }
    const { origin, pathname } = new URL(text);
    this.#base = `${origin}${pathname.replace(/\/+$/, '').replace(/\/v1$/, '')}/v1/`;
    this.#fetch = fetch;
  }

  /**
   * @param {string[]} path
   * @param {Query} query
   * @param {AbortSignal | undefined} signal
   * @param {object} [body] Makes it a POST.
   * @returns {Promise<Response>} A successful one.
   */
  async open(path, query, signal, body) {
    const url = this.url(path, query);
    // Browsers refuse a `fetch` that is called as a method of something else.
    const fetch = this.#fetch;
    const post = body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    const response = await fetch(url, { signal: signal ?? null, ...post }).catch(
      (/** @type {unknown} */ cause) => {
        signal?.throwIfAborted();
        throw new ApiError('network', `cannot reach ${url.origin}`, { cause });
      },
    );
    if (!response.ok) throw await refusal(response);
    return response;
  }

  /**
   * @param {string[]} path
   * @param {Query} query
   * @param {AbortSignal | undefined} signal
   * @param {object} [body]
   * @returns {Promise<unknown>}
   */
  async json(path, query, signal, body) {
    const response = await this.open(path, query, signal, body);
    return response.json().catch((/** @type {unknown} */ cause) => {
      signal?.throwIfAborted();
      const { status, url } = response;
      throw new ApiError('badResponse', `the answer from ${url} is not JSON`, { status, cause });
    });
  }

  /**
   * @param {string[]} path
   * @param {Query} query
   */
  url(path, query) {
    const url = new URL(this.#base + path.map(segment).join('/'));
    for (const [name, value] of Object.entries(query)) {
      for (const one of [value ?? []].flat())
        url.searchParams.append(name, String(one instanceof Date ? one.getTime() : one));
    }
    return url;
  }
}

/** @param {string} value */
function segment(value) {
  // A URL resolves these away, however they are escaped, and so would name another route.
  if (typeof value !== 'string' || /^\.{0,2}$/.test(value)) {
    throw new ApiError('badRequest', `${JSON.stringify(value)} cannot be a part of a URL's path`);
  }
  // Unlike `encodeURIComponent`, this does not throw on half a surrogate pair.
  return new URLSearchParams({ _: value }).toString().slice(2).replaceAll('+', '%20');
}

/** @param {Response} response */
async function refusal(response) {
  const { status } = response;
  /** @type {unknown} */
  const body = await response.json().catch(() => null);
  const problem = /** @type {{ detail?: string, parameter?: string, code?: string } | null} */ (
    body
  );
  const isPassing = status >= 500 || status === 408 || status === 429;
  const code = isPassing ? 'unavailable' : status === 404 ? 'notFound' : 'badRequest';
  const message = problem?.detail ?? `${response.url} answered ${status}`;
  return new ApiError(code, message, {
    status,
    parameter: problem?.parameter,
    problem: problem?.code,
  });
}
