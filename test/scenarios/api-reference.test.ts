import { readFileSync } from 'node:fs';
import { Activity, Heartbeat, StoredEvent } from '@countersign/shared';
import { expect } from 'vitest';
import { listProcedures } from '../../apps/server/src/api/procedure-list.ts';
import { bare, keysOf } from '../../apps/server/src/settings/schema-walk.ts';
import { test } from '../support/bare-api.ts';

const read = (page: string) => readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
const manual = read('api.md');
const rows = manual.split('\n').filter((line) => line.startsWith('| '));
const routes = listProcedures().flatMap(({ meta, ...rest }) =>
  meta.openapi ? [{ ...rest, ...meta, ...meta.openapi, name: rest.path }] : [],
);

test('the manual has every route and no other, each with its procedure, role and fields', () => {
  const documented = rows.filter((row) => /^\| `[A-Z]+ \S+` \| `\w+\.\w+` \|/.test(row));
  expect(documented).toHaveLength(routes.length);
  for (const { method, path, name, role, input } of routes) {
    const row = documented.find((line) => line.startsWith(`| \`${method} ${path}\` | \`${name}\` | ${role} |`));
    expect(row, `${method} ${path}`).toBeDefined();
    const own = keysOf(bare(input)).filter(
      (key) => !['requestId', 'reason', 'seen'].includes(key) && !path.includes(`{${key}}`),
    );
    for (const key of own) expect(row, name).toContain(`\`${key}\``);
  }
});

test('the manual has every event with its fields', () => {
  for (const { shape } of [...StoredEvent.options, Heartbeat, Activity]) {
    const row = rows.find((line) => line.split(' | ')[0].includes(`\`${shape.type.value}\``));
    const own = Object.keys(shape).filter((key) => !['runId', 'at', 'seq'].includes(key));
    for (const key of own) expect(row, shape.type.value).toContain(`\`${key === 'type' ? shape.type.value : key}\``);
  }
});

test('the manual has every metric', async ({ api }) => {
  Object.assign(api.log, { countByState: () => ({}) });
  const names = (await (await api.admin.fetch('/metrics')).text()).match(/(?<=^# TYPE )\w+/gm) ?? [];
  expect(names).toContain('countersign_runs');
  for (const name of names) expect(read('operations.md')).toMatch(new RegExp(`\`${name}[\`{]`));
});

test('every procedure but a subscription is in the OpenAPI document, and every POST takes a requestId', async ({
  api,
}) => {
  const { paths } = (await api.admin.rest('GET', '/openapi.json')).body;
  expect(routes).toHaveLength(listProcedures().filter(({ type }) => type !== 'subscription').length);
  for (const { method, path } of routes) {
    const operation = paths[path][method.toLowerCase()];
    expect(operation.responses[200].content['application/json'].schema, path).toBeDefined();
    if (method === 'POST')
      expect(operation.requestBody.content['application/json'].schema.properties, path).toHaveProperty('requestId');
  }
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/audit/export', '/metrics', '/healthz', '/session']));
});
