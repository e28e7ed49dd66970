// A view's share of the host's data, as its viewer sees it.

import { computed } from '@preact/signals';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ApiError, MemoClient } from '#pkg/client.js';
import { address } from '../account/session.js';
import { hostUrl } from './connection.js';
import { watch } from './watch.js';

export const client = computed(
  () => new MemoClient(hostUrl.value, { viewer: address.value ?? undefined }),
);

/**
 * The last value outlasts a lost connection. It does not outlast a refusal, which makes it untrue.
 *
 * @template T
 * @param {(api: MemoClient, signal: AbortSignal, last: T | undefined) => Promise<T>} read That of the first render is kept.
 */
export function useLive(read) {
  const [result, setResult] = useState(/** @type {{ value?: T, error?: unknown }} */ ({}));
  const request = useRef(() => {});
  const api = client.value;
  useLayoutEffect(() => {
    const stop = new AbortController();
    let { value } = result;
    request.current = watch(async () => {
      try {
        value = await read(api, stop.signal, value);
        if (!stop.signal.aborted) setResult({ value });
      } catch (error) {
        if (error instanceof ApiError && ['notFound', 'badRequest'].includes(error.code))
          value = undefined;
        if (!stop.signal.aborted) setResult({ value, error });
      }
    }, stop.signal);
    return () => stop.abort();
  }, [api]);
  return { ...result, refresh: () => request.current() };
}
