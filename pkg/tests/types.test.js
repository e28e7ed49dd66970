// Holds the declarations to the Rust table of actions, and to the host's OpenAPI document.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { Stage } from '../../web-demo/tests/support/stage.js';
import { decodeScript, encodeAction } from '../dist/esm/index.js';
import { ROOT } from './support/data.js';
import { samples } from './support/samples.js';
import { assertTypeChecks } from './support/typescript.js';

const folder = mkdtempSync(join(tmpdir(), 'memo-types-'));
after(() => rmSync(folder, { recursive: true }));

// `Shape` forgets what OpenAPI does not say: which strings there are, the decoder's fields, and the
// `proof` that the client adds.
const PRELUDE = `
  import type * as Memo from '${ROOT}pkg/dist/esm/index.js';
  import type { MemoClient, SlpVerdict } from '${ROOT}pkg/dist/esm/client.js';
  type Shape<T> = T extends string ? string
    : T extends Memo.Action | Memo.Rejection ? object
    : T extends SlpVerdict ? Pick<T, 'valid' | 'reason' | 'detail'>
    : T extends (infer Item)[] ? Shape<Item>[]
    : T extends object ? { [K in keyof T as Exclude<K, 'proof'>]-?: Shape<Exclude<T[K], undefined>> } : T;
  type Same<A, B> = [A, B] extends [B, A] ? true : false;
  type Reply<T> = T extends { page(): infer Page } ? Awaited<Page> : Awaited<T>;
`;

function assertCompiles(name, lines) {
  const file = join(folder, `${name}.mts`);
  writeFileSync(file, [PRELUDE, ...lines].join('\n'));
  assertTypeChecks([file]);
}

const same = (name, a, b) => `const ${name}: Same<${a}, ${b}> = true;`;
const union = (values) => [...new Set(values)].map((it) => JSON.stringify(it)).join(' | ');

const FIELD_TYPES = {
  byte: 'number',
  vout: 'number',
  items: 'Memo.SaleItem[]',
  signatures: 'Memo.SaleSignature[]',
};

test('each action’s type has the fields of its layout', () => {
  const layouts = samples.map(({ layout }) => layout);
  const kinds = layouts.flatMap(({ fields }) => fields.map(({ kind }) => kind));
  const lines = samples.flatMap(({ layout, action }) => {
    const name = layout.action;
    const fields = layout.fields.map(({ name, kind }) => {
      const twin = /text$/i.test(kind) ? `${name}Hex: string;` : '';
      return `${name}: ${FIELD_TYPES[kind] ?? 'string'}; ${twin}`;
    });
    const [decoded] = decodeScript(encodeAction(action)).actions;
    const needed = { ...action };
    if (layout.fields.at(-1).kind === 'optionalText') delete needed.text;
    return [
      same(name, `Required<Memo.ActionFields['${name}']>`, `{ ${fields.join('')} }`),
      `const ${name}Decoded: Memo.Action<'${name}'> = ${JSON.stringify(decoded)};`,
      `const ${name}Inputs: Memo.ActionInput[] = [${name}Decoded, ${JSON.stringify(needed)}];`,
    ];
  });
  assertCompiles('actions', [
    ...lines,
    same('names', 'Memo.ActionName', union(layouts.map(({ action }) => action))),
    same('kinds', 'Memo.FieldKind', union(kinds)),
    '// @ts-expect-error',
    `const incomplete: Memo.ActionInput = { action: 'reply', text: 'no parent' };`,
  ]);
});

function typeOf(schema, schemas) {
  const inner = (it) => typeOf(it, schemas);
  if (schema.$ref) return inner(schemas[schema.$ref.split('/').pop()]);
  if (schema.anyOf) return `(${schema.anyOf.map(inner).join(' | ')})`;
  if (schema.items) return `${inner(schema.items)}[]`;
  if (!schema.properties)
    return `(${[schema.type].flat().join(' | ').replace('integer', 'number')})`;
  const fields = Object.entries(schema.properties).map(([name, it]) => `${name}: ${inner(it)}`);
  return `{ ${fields.join('; ')} }`;
}

test('the client has every operation, with its parameters and its reply', async (t) => {
  const stage = await Stage.start();
  t.after(() => stage.close());
  const { paths, components } = await (await fetch(`${stage.url}/v1/openapi.json`)).json();
  const operations = Object.values(paths).map(({ get, post }) => get ?? post);
  const setByTheClient = ['lastEventId', 'fromHeight', 'catchUp', 'format', 'name'];
  const lines = operations.flatMap(
    ({ operationId: name, parameters = [], requestBody, responses }) => {
      const options = parameters
        .filter((it) => it.in === 'query' && !it.required && !setByTheClient.includes(it.name))
        .map((it) => it.name);
      const method = `MemoClient['${name === 'events' ? 'live' : name}']`;
      const place = parameters.filter((it) => it.required).length + (requestBody ? 1 : 0);
      const known = `keyof NonNullable<Parameters<${method}>[${place}]>`;
      const takes = `const ${name}Options: (${known})[] = ${JSON.stringify(options)};`;
      // The host's own routes are described only in part.
      if (name === 'events' || name === 'status') return [takes];
      // Their actions have the decoder's fields, which OpenAPI leaves open.
      if (name === 'accountActions' || name === 'sale') return [takes];
      const reply = typeOf(responses[200].content['application/json'].schema, components.schemas);
      return [takes, same(`${name}Reply`, `Shape<Reply<ReturnType<${method}>>>`, reply)];
    },
  );
  assertCompiles('client', lines);
});
