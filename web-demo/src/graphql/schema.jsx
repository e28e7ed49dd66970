// The schema's reference, a type at a time. The address's fragment names the type.

import { signal } from '@preact/signals';
import { post } from './requests.js';

/**
 * @typedef {{ kind: string, name: string | null, ofType?: TypeRef | null }} TypeRef
 * @typedef {{ name: string, description: string | null, type?: TypeRef, args?: Member[] }} Member
 * @typedef {Member & { fields: Member[] | null, enumValues: Member[] | null }} Type
 */

const ROOTS = ['Query', 'Mutation', 'Subscription'];
const INTROSPECTION = `
  { __schema { types { name description enumValues { name description }
      fields { name description type { ...Ref } args { name description type { ...Ref } } } } } }
  fragment Ref on __Type { kind name ofType { kind name ofType { kind name ofType { kind name } } } }`;

const types = signal(/** @type {Type[]} */ ([]));
const failure = signal('');
const chosen = signal(location.hash.slice(1));

addEventListener('hashchange', () => (chosen.value = location.hash.slice(1)));

export async function loadSchema() {
  try {
    const { data, errors } = JSON.parse(await post({ query: INTROSPECTION }));
    if (data) types.value = data.__schema.types;
    else failure.value = errors[0].message;
  } catch (error) {
    failure.value = String(error);
  }
}

export function Reference() {
  const name = chosen.value || 'Query';
  const type = types.value.find((it) => it.name === name);
  return (
    <section class="card" aria-label="Schema">
      <nav class="buttons" aria-label="Root types">
        {ROOTS.map((root) => (
          <a class="button chip" href={`#${root}`} aria-current={root === name || undefined}>
            {root}
          </a>
        ))}
      </nav>
      {failure.value && <p class="notice danger">The schema did not load: {failure.value}</p>}
      <h2>{type?.name}</h2>
      <Description text={type?.description} />
      <ul class="scrolling" tabIndex={0} aria-label="Fields">
        {(type?.fields ?? type?.enumValues ?? []).map((member) => (
          <li>
            <code>
              <Signature member={member} />
            </code>
            <Description text={member.description} />
          </li>
        ))}
      </ul>
    </section>
  );
}

/** @param {{ member: Member }} props */
function Signature({ member: { name, args = [], type } }) {
  return (
    <>
      {name}
      {args.map((argument, place) => [place ? ', ' : '(', <Signature member={argument} />])}
      {args.length > 0 && ')'}
      {type && [': ', <TypeLink type={type} />]}
    </>
  );
}

/** @param {{ type: TypeRef }} props */
function TypeLink({ type: { kind, name, ofType } }) {
  if (!ofType) return <a href={`#${name}`}>{name}</a>;
  const inner = <TypeLink type={ofType} />;
  return kind === 'LIST' ? <>[{inner}]</> : <>{inner}!</>;
}

/** @param {{ text?: string | null }} props */
function Description({ text }) {
  const parts = text
    ?.split('`')
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
  return parts ? <p class="muted small">{parts}</p> : null;
}
