// The coloured map: a list box whose options are fields, with a note on the chosen one.

import { Fragment } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { count, number } from '../ui/format.js';
import { useBatches } from '../ui/hooks.js';
import { Button } from '../ui/widgets.jsx';
import { toHex } from './reader.js';

/** @import { Field, Kind, Section } from './reader.js' */

const SECTIONS_AT_ONCE = 40;
const BYTES_OF_A_FIELD = 256;
const CHARACTERS_OF_A_VALUE = 300;

/** @type {Record<Kind, string>} */
const LEGEND = {
  code: 'Memo code',
  text: 'Text',
  reference: 'Reference',
  account: 'Account',
  signature: 'Signature',
  number: 'Number',
  opcode: 'Opcode',
  data: 'Data',
  framing: 'Framing',
  fault: 'Fault',
};

/** @param {{ bytes: Uint8Array, sections: Iterator<Section> }} props `sections` is the same one for as long as `bytes` is. */
export function ByteMap({ bytes, sections }) {
  const { shown, newest, more } = useBatches(sections, SECTIONS_AT_ONCE);
  const [pointedAt, setPointedAt] = useState(/** @type {Field | null} */ (null));
  const [list, noteId] = [useRef(/** @type {HTMLDivElement | null} */ (null)), useId()];
  const fields = shown.flatMap((section) => section.fields);
  const chosen =
    fields.find((it) => it === pointedAt) ??
    fields.find(({ kind }) => kind === 'code') ??
    fields[0];
  const focus = (/** @type {number} */ index) =>
    /** @type {HTMLElement | undefined} */ (
      list.current?.querySelectorAll('[role=option]')[index]
    )?.focus();
  useEffect(() => {
    if (newest > 0) focus(shown.slice(0, newest).flatMap((section) => section.fields).length);
  }, [newest]);

  /**
   * @param {KeyboardEvent} event
   * @param {Field} field
   */
  const onKeyDown = (event, field) => {
    const at = fields.indexOf(field);
    const target = {
      ArrowLeft: at - 1,
      ArrowUp: at - 1,
      ArrowRight: at + 1,
      ArrowDown: at + 1,
      Home: 0,
      End: fields.length - 1,
    }[event.key];
    if (target === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    focus(target);
  };

  /** @param {Field} field */
  const option = (field) => {
    const [text, isChosen, choose] = [
      hexOf(bytes, field),
      field === chosen,
      () => setPointedAt(field),
    ];
    return (
      <Fragment key={field.start}>
        <span
          class="byte-field"
          role="option"
          data-kind={field.kind}
          aria-label={`${field.label}: ${text}`}
          aria-selected={isChosen}
          aria-describedby={isChosen ? noteId : undefined}
          tabIndex={isChosen ? 0 : -1}
          // Not `pointerover`, which also fires when the keyboard scrolls the page under a resting mouse.
          onPointerMove={choose}
          onFocus={choose}
          onKeyDown={(event) => onKeyDown(event, field)}
        >
          {text}
        </span>{' '}
      </Fragment>
    );
  };
  const kinds = Object.entries(LEGEND).filter(([kind]) =>
    fields.some((field) => field.kind === kind),
  );
  return (
    <div class="byte-map stack tight">
      <ul class="legend" aria-hidden="true">
        {kinds.map(([kind, name]) => (
          <li key={kind} data-kind={kind}>
            {name}
          </li>
        ))}
      </ul>
      <div>
        <div ref={list} role="listbox" aria-label="Fields, in the order of their bytes">
          {shown.map(({ title, fields: members }) => (
            <div class="byte-section" role="group" aria-label={title}>
              <span class="byte-section-title" aria-hidden="true">
                {title}
              </span>
              <div class="byte-run">{members.map(option)}</div>
            </div>
          ))}
        </div>
        {more && <Button onClick={more}>Show more</Button>}
        {chosen && <Note id={noteId} field={chosen} />}
      </div>
    </div>
  );
}

/**
 * @param {Uint8Array} bytes
 * @param {Field} field
 */
function hexOf(bytes, { start, end }) {
  const shownEnd = Math.min(end, start + BYTES_OF_A_FIELD);
  const rest = shownEnd < end ? ` … ${number(end - shownEnd)} more` : '';
  return toHex(bytes.subarray(start, shownEnd), ' ') + rest;
}

/** @param {{ id: string, field: Field }} props */
function Note({ id, field: { kind, label, value, note, start, end } }) {
  return (
    <div class="byte-note" id={id} role="note" tabIndex={0} data-kind={kind}>
      <p class="row apart">
        <strong>{label}</strong>
        <span class="muted small">
          {count(end - start, 'byte')} at offset {number(start)}
        </span>
      </p>
      {value && <p class="user-text mono">{value.slice(0, CHARACTERS_OF_A_VALUE)}</p>}
      <p class="muted">{note}</p>
    </div>
  );
}
