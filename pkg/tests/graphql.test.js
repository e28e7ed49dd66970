// The usual npm clients, and graphql-js itself, against the host's /graphql.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test, { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import * as graphql from 'graphql';
import { GraphQLClient } from 'graphql-request';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';

import { Stage } from '../../web-demo/tests/support/stage.js';
import { EXAMPLES } from '../../web-demo/src/graphql/examples.js';
import { ROOT } from './support/data.js';

const stage = await Stage.start();
after(() => stage.close());
const url = `${stage.url}/graphql`;
const client = new GraphQLClient(url);

await stage.name(0, 'Alice');
const root = await stage.post(0, 'hello');
await stage.like(1, root, 700, 0);
await stage.mine();

test('graphql-request asks by POST and by GET, and throws the errors', async () => {
  const query = `query ($hashes: [Hash!]) {
    posts(txHashes: $hashes) { text likes { tip } lock { profile { name { name } } } } }`;
  const post = {
    text: 'hello',
    likes: [{ tip: 700 }],
    lock: { profile: { name: { name: 'Alice' } } },
  };
  for (const each of [client, new GraphQLClient(url, { method: 'GET' })]) {
    assert.deepEqual(await each.request(query, { hashes: [root] }), { posts: [post] });
  }
  await assert.rejects(client.request(query, { hashes: ['x'] }), /64 hexadecimal digits/);
  await assert.rejects(client.request('{ nothing }'), /nothing/);
});

test('graphql-ws runs a query and a subscription on one socket', async (t) => {
  const socket = createClient({
    url: url.replace('http', 'ws'),
    webSocketImpl: WebSocket,
    keepAlive: 50,
  });
  t.after(() => socket.dispose());
  const posts = socket.iterate({ query: 'subscription { posts { text status } }' });
  const first = posts.next();
  while ((await (await fetch(`${stage.url}/v1/status`)).json()).subscribers === 0) await sleep(10);

  const answers = [];
  for await (const { data } of socket.iterate({ query: '{ block_newest { height } }' }))
    answers.push(data);
  assert.deepEqual(answers, [{ block_newest: { height: 2 } }]);
  await stage.post(1, 'live');
  assert.deepEqual((await first).value.data, { posts: { text: 'live', status: 'PENDING' } });
  await stage.mine();
  assert.deepEqual((await posts.next()).value.data, {
    posts: { text: 'live', status: 'CONFIRMED' },
  });
  await assert.rejects(socket.iterate({ query: 'subscription { x }' }).next(), ([it]) =>
    /`x`/.test(it.message),
  );
});

test('graphql-js builds a valid schema, for which the examples of the docs and the page are right', async () => {
  const options = {
    specifiedByUrl: true,
    directiveIsRepeatable: true,
    schemaDescription: true,
    inputValueDeprecation: true,
  };
  const schema = graphql.buildClientSchema(
    await client.request(graphql.getIntrospectionQuery(options)),
  );
  assert.deepEqual(graphql.validateSchema(schema), []);

  const docs = readFileSync(`${ROOT}docs/graphql.md`, 'utf8').matchAll(/```graphql\n(.*?)```/gs);
  const examples = [...docs].map(([, query]) => query);
  assert.ok(examples.length > 0);
  for (const query of [...examples, ...Object.values(EXAMPLES)]) {
    assert.deepEqual(graphql.validate(schema, graphql.parse(query)), []);
    if (query.startsWith('{')) await client.request(query);
  }
});
