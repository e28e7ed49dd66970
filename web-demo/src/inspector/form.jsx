import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CopyButton } from '../ui/copy.jsx';
import { EXACT, Field, Select } from '../ui/fields.jsx';
import { Icon } from '../ui/icon.jsx';
import { Button } from '../ui/widgets.jsx';
import { NETWORKS } from '../vocabulary.js';
import { EXAMPLES } from './examples.js';
import {
  MOST_CHARACTERS,
  SHAPES,
  UNKNOWN_OUTPUT,
  fromFile,
  fromText,
  inputFrom,
  linkTo,
  spentLines,
} from './input.js';

/** @import { Input } from './input.js' */

/** @param {{ input: Input, isWrong: boolean, onChange: (change: Partial<Input>) => void }} props */
export function InspectorForm({ input, isWrong, onChange }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const open = async (/** @type {File | undefined} */ file) =>
    file && onChange(await fromFile(file));
  const isDragging = useDrops(open);
  /** @param {ClipboardEvent} event */
  const onPaste = (event) => {
    const text = event.clipboardData?.getData('text') ?? '';
    if (text.length <= MOST_CHARACTERS) return;
    event.preventDefault();
    onChange(fromText(text));
  };
  /** @param {{ currentTarget: HTMLInputElement }} event */
  const onPick = ({ currentTarget: picker }) => {
    void open(picker.files?.[0]);
    picker.value = '';
  };
  const clear = () => {
    onChange(fromText(''));
    box.current?.focus();
  };
  const given = spentLines(input).length;
  return (
    <section class={`drop-zone card stack tight ${isDragging ? 'dragging' : ''}`}>
      <Field
        label="Transaction, script or block"
        {...EXACT}
        ref={box}
        rows={3}
        placeholder="Paste hex, or drop a file here"
        aria-invalid={isWrong}
        value={input.hex}
        onValue={(text) => onChange(fromText(text))}
        onPaste={onPaste}
      />
      {input.large && (
        <div class="row">
          <span>Reading {input.large.name}</span>
          <Button onClick={clear}>Clear</Button>
        </div>
      )}
      <div class="row" role="group" aria-label="Examples">
        <span class="muted small">Try</span>
        {EXAMPLES.map(({ label, ...example }) => (
          <Button
            key={label}
            class="chip"
            onClick={() => onChange(inputFrom({ ...example, network: 'regtest' }))}
          >
            {label}
          </Button>
        ))}
      </div>
      <div class="pair">
        <Select
          label="Read as"
          choices={SHAPES}
          value={input.as}
          onValue={(as) => onChange({ as })}
        />
        <Select
          label="Network"
          choices={NETWORKS}
          value={input.network}
          onValue={(network) => onChange({ network })}
        />
      </div>
      <div class="row">
        <label class="button">
          <Icon name="file" />
          Open a file
          <input type="file" class="spoken" onChange={onPick} />
        </label>
        {input.hex.trim() && (
          <CopyButton what="link" text={new URL(linkTo(input), location.href).href} />
        )}
      </div>
      <details class="small">
        <summary>Spent outputs: {given > 0 ? given : 'none'} given</summary>
        <Field
          label={`The locking script that each input spends, one a line; ${UNKNOWN_OUTPUT} if unknown`}
          {...EXACT}
          rows={2}
          value={input.spent}
          onValue={(spent) => onChange({ spent })}
        />
      </details>
    </section>
  );
}

/**
 * Takes a file anywhere on the page, since one that missed would replace it.
 *
 * @param {(file: File | undefined) => unknown} onDrop
 * @returns Whether one is being dragged.
 */
function useDrops(onDrop) {
  const [isDragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    const stop = new AbortController();
    /** @param {DragEvent} event */
    const onDrag = (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setDragging(event.type === 'dragover');
      if (event.type === 'drop') onDrop(event.dataTransfer.files[0]);
    };
    for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
      document.addEventListener(type, onDrag, { signal: stop.signal });
    }
    return () => stop.abort();
  }, []);
  return isDragging;
}
