import type { AppRouter } from '@countersign/server/router';
import { createTRPCClient, httpBatchLink, httpBatchStreamLink } from '@trpc/client';
import { describe, expect, vi } from 'vitest';
import { Refusal } from '../../apps/server/src/core/model/refusal.ts';
import { test } from '../support/bare-api.ts';
import { ADMIN_TOKEN, writeFiles } from '../support/index.ts';

describe('a refusal is a message and a code', () => {
  const task = { repo: '/somewhere', task: 'Do it.' };

  test.for([
    ['a misspelt setting', { ...task, settings: { reveiw: {} } }, 400, /"settings\.reveiw".*"review"/],
    ['a misspelt choice', { ...task, settings: { review: { policy: 'ful' } } }, 400, /review\.policy.*"full"/],
    ['a missing field', { repo: '/somewhere' }, 400, /task: missing/],
    ['no body', '', 400, /repo: missing/],
    ['broken JSON', '{"task":', 400, /not JSON/],
    ['a list', '[]', 400, /JSON object/],
    ['a key that aims at the prototype', '{"__proto__":{"repo":"a","task":"b"}}', 400, /repo: missing/],
    ['deep nesting', `{"task":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, 400, /task|nest/],
    ['a task over 1 MiB', { ...task, task: 'é'.repeat(600_000) }, 400, /task: must be at most 1 MiB/],
    ['a request over 2 MiB', { ...task, task: 'x'.repeat(2 << 20) }, 413, /2 MiB/],
  ] as const)('for %s', async ([, body, status, words], { api }) => {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const reply = await api.admin.fetch('/api/v1/runs', { method: 'POST', body: text });
    expect(await reply.json()).toEqual({ message: expect.stringMatching(words), code: expect.any(String) });
    expect(reply.status).toBe(status);
  });

  test('for a bad query, URL or route', async ({ api }) => {
    const get = (path: string) => api.admin.rest('GET', path);
    expect(await get('/runs?limit=201')).toMatchObject({
      status: 400,
      body: { message: expect.stringMatching(/^limit/) },
    });
    expect((await get('/runs?state=redy')).body.message).toContain('Did you mean "ready"?');
    expect(await get('/runs/%E0%A4%A')).toMatchObject({ status: 400, body: { code: 'BAD_REQUEST' } });
    expect(await get('/rnus')).toMatchObject({ status: 404, body: { code: 'NOT_FOUND' } });
  });

  test('in the same words over tRPC, with no stack trace', async ({ api }) => {
    const error = await api.admin.trpc.runs.submit.mutate({ ...task, titel: 'A' } as never).catch((thrown) => thrown);
    expect(error.message).toContain('Did you mean "title"?');
    expect(error.data.stack).toBeUndefined();
  });

  test("while the server's own fault is a 500, with its stack in the log alone", async ({ api }) => {
    api.log.overview = () => {
      throw new Error('disk I/O error');
    };
    const body = { message: 'The server failed: disk I/O error', code: 'INTERNAL_SERVER_ERROR' };
    expect(await api.admin.rest('GET', '/machine')).toEqual({ status: 500, body });
    expect(api.logged.join()).toContain('"stack":"Error: disk I/O error');
  });
});

test('a query gives numbers and booleans to the fields that want them', async ({ api }) => {
  const asked: unknown[] = [];
  Object.assign(api.log, { runs: (request: unknown) => asked.push(request) && { runs: [], nextCursor: null } });
  await api.admin.rest('GET', '/runs?limit=5&archived=false&cursor=17&state=');
  expect(asked).toEqual([{ limit: 5, archived: false, cursor: '17' }]);
});

test('a path gives a number to the field that wants one', async ({ api }) => {
  const issue = vi.fn().mockRejectedValue(new Refusal('not_found', 'There is no such issue.'));
  Object.assign(api.log, { issue });
  expect((await api.admin.rest('GET', '/issues/17?repo=/somewhere')).status).toBe(404);
  expect(issue).toHaveBeenCalledWith('/somewhere', 17);
});

test('tRPC answers batches, whole or streamed, and compresses only what is long', async ({ api }) => {
  const options = { url: `${api.url}/trpc`, headers: { authorization: `Bearer ${ADMIN_TOKEN}` } };
  for (const link of [httpBatchLink, httpBatchStreamLink]) {
    const client = createTRPCClient<AppRouter>({ links: [link(options)] });
    const replies = await Promise.allSettled([client.session.me.query(), client.runs.list.query({ limit: 0 })]);
    expect(replies).toMatchObject([{ value: { name: 'admin' } }, { reason: { data: { httpStatus: 400 } } }]);
  }
  api.log.append({ type: 'intake', runId: null, paused: true, by: 'x'.repeat(50_000) });
  const encodingOf = async (path: string) => (await api.admin.fetch(path)).headers.get('content-encoding');
  expect([await encodingOf('/trpc/session.me'), await encodingOf('/trpc/audit.list')]).toEqual([null, 'gzip']);
});

describe('the dashboard', () => {
  const script = `console.log(${JSON.stringify('compress me '.repeat(5000))});`;

  test('is served without a token at any of its addresses, with only its assets cached', async ({ api }) => {
    writeFiles(api.dashboard, { 'index.html': '<title>Page</title>', 'assets/app-1a2b.js': script });
    for (const path of ['/', '/runs/abc?tab=rounds']) {
      const page = await api.client().fetch(path);
      expect([page.status, await page.text(), page.headers.get('cache-control')]).toEqual([
        200,
        '<title>Page</title>',
        'no-cache',
      ]);
      expect(page.headers.get('content-security-policy')).toContain("script-src 'self';");
    }
    const asset = await api.client().fetch('/assets/app-1a2b.js');
    expect(Object.fromEntries(asset.headers)).toMatchObject({
      'cache-control': expect.stringContaining('immutable'),
      'content-encoding': 'gzip',
    });
    expect(await asset.text()).toBe(script);
  });

  test('gives no page for a missing asset, and no file from outside its folder', async ({ api }) => {
    writeFiles(api.dashboard, { 'index.html': '<title>Page</title>', '../private.txt': 'private' });
    expect((await api.client().fetch('/assets/gone.js')).status).toBe(404);
    expect(await (await api.client().fetch('/..%2fprivate.txt')).text()).not.toBe('private');
  });

  test('says so when it is not built', async ({ api }) => {
    expect(await (await api.client().fetch('/')).text()).toContain('npm run build');
  });
});
