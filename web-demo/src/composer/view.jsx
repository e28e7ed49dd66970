// The composer: an action's fields in, its script out.

import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import {
  MemoError,
  actionLayouts,
  decodeScript,
  encodeAction,
  textBytesLeft,
  toHex,
} from '#pkg/slim.js';
import { address } from '../account/session.js';
import { mapScript } from '../bytes/output.js';
import { ByteMap } from '../bytes/view.jsx';
import { canPost, network as hostNetwork } from '../host/connection.js';
import { draftOf } from '../posting/draft.js';
import { OrderForm } from '../posting/order-form.jsx';
import { publishing } from '../posting/orders.js';
import { link, replaceRoute } from '../routes.js';
import { CopyButton } from '../ui/copy.jsx';
import { openDialog } from '../ui/dialog.jsx';
import { Select } from '../ui/fields.jsx';
import { count, explain, words } from '../ui/format.js';
import { Icon } from '../ui/icon.jsx';
import { Button, Card, Gauge, Heading, Notice } from '../ui/widgets.jsx';
import { ACTION_NOTES, NETWORKS, networkNamed } from '../vocabulary.js';
import { ActionField, STARTING_VALUES, isRequired, isText, valueOf } from './fields.jsx';

/** @import { ActionInput, ActionLayout, Network } from '#pkg/slim.js' */

/** What nodes relay. */
const SCRIPT_BYTES = 223;
const LIST = new Intl.ListFormat('en');

/** @param {import('../routes.js').Route} props */
export function ComposerView({ query }) {
  const layouts = useMemo(actionLayouts, []);
  const draft = draftOf('composer', /** @type {Record<string, string>} */ (STARTING_VALUES));
  const [picked, pick] = useState(query.get('action'));
  const [chosenNetwork, setNetwork] = useState(/** @type {string | null} */ (null));
  const named = (/** @type {string | null} */ name) =>
    layouts.find(({ action }) => action === name);
  const layout = /** @type {ActionLayout} */ (named(picked) ?? named('post'));
  const network = networkNamed(chosenNetwork ?? hostNetwork.value);
  const { left, missing, made, error } = useMemo(
    () => compose(layout, draft.fields, network),
    [layout, JSON.stringify(draft.fields), network],
  );
  useLayoutEffect(() => replaceRoute(link('compose', { action: layout.action })), [layout]);
  const choices = Object.fromEntries(
    layouts.map(({ action, code }) => [action, `${words(action)} (${code})`]),
  );
  const waiting =
    missing.length > 0
      ? `Fill in the ${LIST.format(missing)} to get the script.`
      : 'There is no script until that is put right.';
  return (
    <div class="stack">
      <Heading title="Composer">
        Build the output script of any action, for a wallet of your own or to send from here.
      </Heading>
      <div class="columns even">
        <section class="card stack">
          <Select
            label="Action"
            choices={choices}
            value={layout.action}
            onValue={pick}
            hint={ACTION_NOTES[layout.action]}
          />
          {layout.fields.map((field) => (
            <ActionField
              key={field.name}
              field={field}
              isWrong={error instanceof MemoError && error.field === field.name}
              value={draft.fields[field.name] ?? ''}
              onValue={(value) => draft.set({ [field.name]: value })}
            />
          ))}
          {layout.fields.some(({ kind }) => kind === 'address' || kind === 'items') && (
            <Select
              label="Network of the address"
              choices={NETWORKS}
              value={network}
              onValue={setNetwork}
            />
          )}
          <div>
            {left !== null && <Budget limit={layout.textLimit ?? 0} left={left} />}
            <div role="status">{!!error && <Notice tone="danger">{explain(error)}</Notice>}</div>
          </div>
        </section>
        <div class="stack">
          {made ? (
            <ScriptCards {...made} network={network} />
          ) : (
            <Card title="Script">
              <p class="empty">{waiting}</p>
            </Card>
          )}
        </div>
      </div>
    </div>
  );
}

/**
 * @param {ActionLayout} layout
 * @param {Record<string, string>} values
 * @param {Network} network
 * @returns {{ left: number | null, missing: string[], made?: { action: ActionInput, bytes: Uint8Array }, error?: unknown }}
 */
function compose({ action: name, fields }, values, network) {
  const actionOf = (/** @type {typeof fields} */ some) =>
    /** @type {ActionInput} */ ({
      action: name,
      ...Object.fromEntries(some.map((it) => [it.name, valueOf(it, values[it.name] ?? '')])),
    });
  const missing = fields
    .filter((it) => isRequired(it) && !values[it.name])
    .map((it) => words(it.name).toLowerCase());
  let left = null;
  try {
    left = textBytesLeft(actionOf(fields.filter(isText)));
    if (missing.length > 0) return { left, missing };
    const action = actionOf(fields);
    return { left, missing, made: { action, bytes: encodeAction(action, { network }) } };
  } catch (error) {
    return { left, missing, error };
  }
}

/** @param {{ limit: number, left: number }} props */
function Budget({ limit, left }) {
  const text = left < 0 ? `${count(-left, 'byte')} over` : `${count(left, 'byte')} left`;
  return (
    <div class="budget stack tight">
      <p class="row apart small">
        <strong>{text}</strong>
        <span class="muted">
          {limit - left} of {limit} bytes of text
        </span>
      </p>
      <Gauge role="meter" label="Bytes of text" value={limit - left} max={limit} text={text} />
    </div>
  );
}

/** @param {{ action: ActionInput, bytes: Uint8Array, network: Network }} props */
function ScriptCards({ action, bytes, network }) {
  const hex = toHex(bytes);
  const sections = useMemo(
    () => mapScript(bytes, { decoded: decodeScript(bytes, { network }), network }),
    [bytes],
  );
  const options = network === 'mainnet' ? '' : `, { network: '${network}' }`;
  const code = `import { encodeAction } from 'memo-decoder';\n\nconst script = encodeAction(${JSON.stringify(action, null, 2)}${options});`;
  const offer = () =>
    openDialog(
      words(action.action),
      <OrderForm order={() => publishing(action)} verb="Send" done="Sent" />,
    );
  return (
    <>
      <Card
        title="Script"
        aside={
          <span class="muted small">
            {bytes.length} of the {SCRIPT_BYTES} bytes that nodes relay
          </span>
        }
      >
        <pre class="script source">{hex}</pre>
        <div class="row">
          <CopyButton what="script" text={hex} class="primary" />
          <a class="button" href={link('inspect', { network, hex })}>
            <Icon name="bytes" />
            Open in the inspector
          </a>
          {canPost.value && address.value && (
            <Button onClick={offer}>Send from your account</Button>
          )}
        </div>
        <ByteMap bytes={bytes} sections={sections} />
      </Card>
      <Card title="The same in JavaScript">
        <pre class="source">{code}</pre>
      </Card>
    </>
  );
}
