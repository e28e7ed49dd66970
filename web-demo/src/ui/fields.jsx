// Controls with their labels.

import { h } from 'preact';
import { useId } from 'preact/hooks';

/** For what no keyboard should correct, and no browser remember or send to a spelling service. */
export const EXACT = /** @type {const} */ ({
  class: 'mono',
  spellcheck: false,
  autocapitalize: 'off',
  autocomplete: 'off',
});

/**
 * A text box, of several lines if it has `rows`. Other props go to the control.
 *
 * @param {{ label: string, value: string, onValue: (value: string) => void, hint?: string, isLabelHidden?: boolean, rows?: number } & Record<string, unknown>} props
 */
export function Field({ label, onValue, hint, isLabelHidden, ...control }) {
  const id = useId();
  /** @param {Event} event */
  const onInput = (event) => onValue(/** @type {HTMLInputElement} */ (event.target).value);
  const tag = /** @type {string} */ (control.rows ? 'textarea' : 'input');
  return (
    <div class="field">
      <label for={id} class={isLabelHidden ? 'spoken' : undefined}>
        {label}
      </label>
      {h(tag, { id, onInput, 'aria-describedby': hint && `${id}-hint`, ...control })}
      {hint && (
        <p class="muted small" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

/** @param {{ label: string, choices: Record<string, string>, value: string, onValue: (value: string) => void, hint?: string }} props */
export function Select({ label, choices, value, onValue, hint }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value}
        aria-describedby={hint && `${id}-hint`}
        onChange={(event) => onValue(event.currentTarget.value)}
      >
        {Object.entries(choices).map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
      {hint && (
        <p class="muted small" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

/** @param {{ legend: string, choices: [value: string, label: import('preact').ComponentChildren][], value: string, onValue: (value: string) => void }} props */
export function Choice({ legend, choices, value, onValue }) {
  const name = useId();
  return (
    <fieldset class="choice">
      <legend>{legend}</legend>
      {choices.map(([choice, label]) => (
        <label key={choice}>
          <input
            type="radio"
            name={name}
            checked={choice === value}
            onChange={() => onValue(choice)}
          />
          <span>{label}</span>
        </label>
      ))}
    </fieldset>
  );
}
