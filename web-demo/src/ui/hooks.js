import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

/**
 * What `work` last gave for these inputs. Both fields are absent while it runs.
 *
 * @template T
 * @param {() => Promise<T>} work
 * @param {unknown[]} inputs
 * @returns {{ value?: T, error?: unknown }}
 */
export function useResult(work, inputs) {
  const run = useMemo(work, inputs);
  const [result, setResult] = useState(
    /** @type {{ run?: Promise<T>, value?: T, error?: unknown }} */ ({}),
  );
  useLayoutEffect(() => {
    let isCurrent = true;
    void run
      .then(
        (value) => ({ value }),
        (error) => ({ error }),
      )
      .then((it) => isCurrent && setResult({ run, ...it }));
    return () => void (isCurrent = false);
  }, [run]);
  return result.run === run ? result : {};
}

/**
 * A form's handler, which runs `work` once at a time and keeps what it throws.
 *
 * @param {() => Promise<unknown> | void} work
 */
export function useSubmit(work) {
  const [error, setError] = useState(/** @type {unknown} */ (null));
  const [isBusy, setBusy] = useState(false);
  // State would let a second event through before the next render.
  const isRunning = useRef(false);
  /** @param {Event} event */
  const onSubmit = async (event) => {
    event.preventDefault();
    if (isRunning.current) return;
    setBusy((isRunning.current = true));
    setError(null);
    try {
      await work();
    } catch (thrown) {
      setError(thrown);
    }
    setBusy((isRunning.current = false));
  };
  return { onSubmit, isBusy, error, clearError: () => setError(null) };
}

/**
 * Takes `items` a batch at a time, so that a huge list costs what is read of it.
 *
 * @template T
 * @param {Iterator<T>} items
 * @param {number} size
 * @returns `newest` is where the last batch begins, and `more` is null at the end.
 */
export function useBatches(items, size) {
  const taken = useMemo(() => ({ all: /** @type {T[]} */ ([]), wanted: size }), [items]);
  const [, redraw] = useState(0);
  // One ahead, to know whether there is more.
  while (taken.all.length <= taken.wanted) {
    const next = items.next();
    if (next.done) break;
    taken.all.push(next.value);
  }
  const more = () => {
    taken.wanted += size;
    redraw((turn) => turn + 1);
  };
  return {
    shown: taken.all.slice(0, taken.wanted),
    newest: taken.wanted - size,
    more: taken.all.length > taken.wanted ? more : null,
  };
}

/**
 * A ref whose element takes the focus when it appears, in place of the control that went away.
 *
 * @template {HTMLElement} Element
 */
export function useFocus(isWanted = true) {
  const element = useRef(/** @type {Element | null} */ (null));
  useEffect(() => {
    if (isWanted) element.current?.focus();
  }, []);
  return element;
}
