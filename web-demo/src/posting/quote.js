// The cost of what a form holds, kept up with the typing.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { balance, wallet } from '../account/session.js';
import { quote } from './orders.js';

/** @import { Cost } from '#pkg/wallet/types.js' */
/** @import { Order } from './orders.js' */

const RETRY_MS = 3000;

/**
 * The last answer stays until the next comes. It is asked for again when the balance or `turn` changes.
 *
 * @param {Order | null} order
 * @param {unknown} turn
 * @returns {{ cost?: Cost, error?: unknown, isCurrent: boolean }}
 */
export function useQuote(order, turn) {
  const [key, opened] = [JSON.stringify(order), wallet.value];
  const [answer, setAnswer] = useState(
    /** @type {{ key?: string, cost?: Cost, error?: unknown }} */ ({}),
  );
  const [tries, setTries] = useState(0);
  // One at a time, since each may ask the host.
  const queue = useRef(Promise.resolve());
  useLayoutEffect(() => {
    if (!order || !opened) return setAnswer({});
    let [isWanted, timer] = [true, 0];
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      const found = await quote(opened, order).then(
        (cost) => ({ cost }),
        (error) => ({ error }),
      );
      if (!isWanted) return;
      setAnswer({ key, ...found });
      if ('error' in found) timer = window.setTimeout(() => setTries(tries + 1), RETRY_MS);
    });
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, opened, balance.value, turn, tries]);
  return { ...answer, isCurrent: answer.key === key };
}
