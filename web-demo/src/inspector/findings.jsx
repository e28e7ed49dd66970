// The actions and errors that the decoder found.

import { actionLayouts } from '#pkg/slim.js';
import { explain, words } from '../ui/format.js';
import { UserText } from '../ui/user-text.jsx';
import { Badge, Card, Facts } from '../ui/widgets.jsx';
import { ACTION_NOTES } from '../vocabulary.js';

/** @import { ComponentChildren as Children } from 'preact' */
/** @import { Action, DecodedScript, Rejection } from '#pkg/slim.js' */

/** A miner can put thousands in one transaction. */
const MOST_SHOWN = 100;
const HEADING_FIELDS = ['vout', 'code', 'action'];

/** @param {DecodedScript} props */
export function Findings({ actions, errors }) {
  const none =
    errors.length > 0
      ? 'None: every Memo output was rejected.'
      : 'Not Memo: no output starts with 6a 02 6d.';
  return (
    <>
      <Card title="Actions">
        {actions.length === 0 && <p class="muted">{none}</p>}
        {capped(actions, (action) => (
          <ActionFinding action={action} />
        ))}
      </Card>
      {errors.length > 0 && (
        <Card title="Errors">
          {capped(errors, (rejection) => (
            <ErrorFinding rejection={rejection} />
          ))}
        </Card>
      )}
    </>
  );
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Children} show
 */
function capped(items, show) {
  const rest = items.length - MOST_SHOWN;
  return [
    items.slice(0, MOST_SHOWN).map(show),
    rest > 0 && <p class="muted">{rest} more are in the JSON.</p>,
  ];
}

/** @param {{ action: Action }} props */
function ActionFinding({ action }) {
  const layout = actionLayouts().find(({ code }) => code === action.code);
  const isText = (/** @type {string} */ name) =>
    layout?.fields.some((field) => field.name === name && /text$/i.test(field.kind));
  /** @type {[string, unknown][]} */
  const fields = Object.entries(action).filter(([name]) => !HEADING_FIELDS.includes(name));
  return (
    <Finding
      name={action.action}
      code={<Badge tone="good">{action.code}</Badge>}
      vout={action.vout}
    >
      <p class="muted small">{ACTION_NOTES[action.action]}</p>
      <Facts
        rows={fields.map(([name, value]) => [
          words(name),
          isText(name) ? text(String(value)) : literal(value),
        ])}
      />
    </Finding>
  );
}

/** @param {{ rejection: Rejection }} props */
function ErrorFinding({ rejection }) {
  const { error, code, vout, message } = rejection;
  return (
    <Finding name={error} code={code !== null && <Badge tone="danger">{code}</Badge>} vout={vout}>
      <p>{explain(message)}</p>
      {'pushes' in rejection && <Facts rows={[['Pushes', literal(rejection.pushes)]]} />}
    </Finding>
  );
}

/** @param {{ name: string, code: Children, vout: number, children: Children }} props */
function Finding({ name, code, vout, children }) {
  return (
    <div class="finding stack tight">
      <div class="row apart">
        <div class="row">
          <h3>{words(name)}</h3>
          {code}
        </div>
        <span class="muted small">Output {vout}</span>
      </div>
      {children}
    </div>
  );
}

/** @param {string} value */
function text(value) {
  return value ? <UserText text={value} /> : <span class="muted">(empty)</span>;
}

/** @param {unknown} value */
function literal(value) {
  return <pre>{typeof value === 'string' ? value : JSON.stringify(value, null, 1)}</pre>;
}
