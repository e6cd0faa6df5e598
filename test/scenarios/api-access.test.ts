import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { describe, expect } from 'vitest';
import { FAILURES_PER_MINUTE } from '../../apps/server/src/access/failure-limit.ts';
import { listProcedures } from '../../apps/server/src/api/procedure-list.ts';
import { test } from '../support/bare-api.ts';
import { ADMIN_TOKEN, until } from '../support/index.ts';

const post = (body: object, headers = {}) => ({ method: 'POST', body: JSON.stringify(body), headers });

const FOR_MCP = [
  'runs.submit',
  'runs.list',
  'runs.get',
  'runs.stop',
  'runs.answer',
  'digest.get',
  'events.live',
  'session.me',
];

/** The rule in other words than the router's, so that a new procedure with too low a role fails here. */
function leastRole(path: string, type: string) {
  if (path.startsWith('tokens.') || /^machine\.(shutdown|prune|turnSandboxOff)$/.test(path)) return 'admin';
  // Reading an issue uses the server's own GitHub token, and a look at the agents starts their CLIs.
  return type === 'mutation' || path === 'issues.get' || path === 'agents.readiness' ? 'operator' : 'viewer';
}

describe('every procedure', () => {
  test('wants a token, by every way in', async ({ api }) => {
    const stranger = api.client();
    for (const { path, type, meta } of listProcedures()) {
      const method = type === 'mutation' ? 'POST' : 'GET';
      expect((await stranger.fetch(`/trpc/${path}`, { method })).status, path).toBe(401);
      if (meta.openapi) expect((await stranger.rest(method, meta.openapi.path)).status, path).toBe(401);
    }
    for (const path of ['/metrics', '/api/v1/openapi.json', '/api/v1/audit/export', '/api/v1/nothing']) {
      expect((await stranger.fetch(path)).status, path).toBe(401);
    }
    await expect(stranger.connect()).rejects.toThrow('401');
    await expect(stranger.trpc.session.me.query()).rejects.toMatchObject({ data: { code: 'UNAUTHORIZED' } });
    expect((await stranger.fetch('/healthz')).status).toBe(200);
  });

  test('refuses the roles below its own, and no others', async ({ api }) => {
    const roles = ['viewer', 'operator', 'admin'] as const;
    for (const role of [...roles, 'mcp'] as const) {
      const socket = await api.bearer(api.services.keyring.create({ name: `a ${role}`, role }, 'admin')).connect();
      for (const { path, type } of listProcedures()) {
        // Input that no procedure takes, so that passing the role check does nothing.
        socket.send(JSON.stringify({ id: path, method: type, params: { path, input: 'unfit' } }));
        const reply = JSON.parse(String(await new Promise((resolve) => socket.once('message', resolve))));
        const isAllowed =
          role === 'mcp' ? FOR_MCP.includes(path) : roles.indexOf(role) >= roles.indexOf(leastRole(path, type));
        expect(reply.error.data.code, `${path} as ${role}`).toBe(isAllowed ? 'BAD_REQUEST' : 'FORBIDDEN');
      }
    }
  });
});

test('the role mcp opens no other route, and hears only what a wait needs', async ({ api }) => {
  const token = api.services.keyring.create({ name: 'agent', role: 'mcp' }, 'admin');
  for (const path of ['/metrics', '/api/v1/openapi.json', '/api/v1/audit/export', '/api/v1/runs/any/record.md'])
    expect((await api.bearer(token).fetch(path)).status, path).toBe(403);
  expect((await api.client().fetch('/session', post({ token }))).status).toBe(403);
  api.log.append();
  const listener = await api.bearer(token).listen({ lastEventId: '0' });
  api.log.append({ type: 'operator_action' });
  api.log.append({ type: 'state_change' });
  await until('the last event', () => listener.lastEventId === '3');
  expect(listener.events).toMatchObject([{ type: 'state_change' }]);
});

describe('a named token', () => {
  test('is shown once, kept only as a hash, and absent from the log', async ({ api }) => {
    const { token } = await api.admin.trpc.tokens.create.mutate({ name: 'wallboard', role: 'viewer' });
    expect((await api.bearer(token).rest('GET', '/me')).body).toEqual({ name: 'wallboard', role: 'viewer' });
    expect(await api.bearer(token).rest('POST', '/runs/any/stop')).toMatchObject({
      status: 403,
      body: { code: 'FORBIDDEN' },
    });
    await api.client().fetch(`/session?token=${token}`, post({ token }));
    const listed = JSON.stringify(await api.admin.trpc.tokens.list.query());
    expect(listed).toContain('wallboard');
    expect(api.logged.join()).toContain('/session');
    for (const kept of [listed, api.database.$client.serialize(), api.logged.join()])
      expect(kept.includes(token)).toBe(false);
  });

  test('cannot take the name of another token, of the admin or of an adjudicator', async ({ api }) => {
    const create = async (name: string) => (await api.admin.rest('POST', '/tokens', { name, role: 'viewer' })).status;
    expect([await create('ci'), await create('ci'), await create('admin')]).toEqual([200, 409, 409]);
    expect(await create('adjudicator:judge')).toBe(400);
    expect((await api.admin.rest('POST', '/tokens/admin/revoke')).status).toBe(409);
    expect((await api.admin.rest('POST', '/tokens/nobody/revoke')).status).toBe(404);
  });

  test('loses its sessions and sockets when revoked, and others keep theirs', async ({ api }) => {
    const { token } = await api.admin.trpc.tokens.create.mutate({ name: 'night shift', role: 'operator' });
    const browser = api.client(await api.client().signIn(token));
    const sockets = [await api.bearer(token).listen(), await browser.listen()];
    const other = await api.admin.listen();
    await api.admin.rest('POST', '/tokens/night%20shift/revoke');
    await until('the sockets to close', () => sockets.every(({ closed }) => closed));
    for (const client of [api.bearer(token), browser]) expect((await client.rest('GET', '/me')).status).toBe(401);
    api.log.append();
    await until('the other socket to hear', () => other.stored.length === 1);
  });

  test('is made and revoked once under a repeated requestId', async ({ api }) => {
    const { create, revoke, list } = api.admin.trpc.tokens;
    const again = () => create.mutate({ name: 'ci', role: 'viewer', requestId: 'make' });
    const [first, second] = await Promise.all([again(), again()]);
    expect(second).toEqual(first);
    await revoke.mutate({ name: 'ci', requestId: 'end' });
    await create.mutate({ name: 'ci', role: 'operator' });
    await revoke.mutate({ name: 'ci', requestId: 'end' });
    expect((await list.query()).tokens).toMatchObject([{ name: 'ci', role: 'operator' }]);
  });
});

describe('signing in', () => {
  test('gives a session and no cookie, and signing out ends it', async ({ api }) => {
    const reply = await api.client().fetch('/session', post({ token: ADMIN_TOKEN }));
    const { session } = await reply.json();
    expect([reply.headers.getSetCookie(), session === ADMIN_TOKEN]).toEqual([[], false]);
    const browser = api.client({ 'countersign-session': session, authorization: 'Basic b2YgYTpwcm94eQ==' });
    expect(await browser.trpc.session.me.query()).toEqual({ name: 'admin', role: 'admin' });
    const withCookie = api.client({ cookie: `countersign_${new URL(api.url).port}=${session}` });
    expect((await withCookie.rest('GET', '/me')).status).toBe(401);
    await expect(withCookie.connect()).rejects.toThrow('401');
    const socket = await browser.listen();
    await browser.fetch('/session', { method: 'DELETE' });
    await until('the socket to close', () => socket.closed);
    expect((await browser.rest('GET', '/me')).status).toBe(401);
  });

  test('of an earlier release ends at the upgrade, and its tokens stay', async ({ api }) => {
    const { token } = await api.admin.trpc.tokens.create.mutate({ name: 'wallboard', role: 'viewer' });
    const browser = api.client(await api.client().signIn(ADMIN_TOKEN));
    api.database.$client.exec('UPDATE tokens SET listed = false');
    rmSync(api.home.validHashes);
    expect(api.services.keyring.revokeRestored()).toEqual([]);
    expect((await browser.rest('GET', '/me')).status).toBe(401);
    expect((await api.bearer(token).rest('GET', '/me')).status).toBe(200);
  });

  test('lasts only until the session expires', async ({ api }) => {
    const browser = api.client(await api.client().signIn(ADMIN_TOKEN));
    const listener = await browser.listen();
    api.database.$client.exec("UPDATE sessions SET expires_at = '2001-01-01T00:00:00.000Z'");
    listener.socket.send('PONG');
    await until('the socket to close', () => listener.closed);
    expect((await browser.rest('GET', '/me')).body.message).toMatch(/session has ended/);
  });

  test('with wrong tokens is limited, and locks no valid one out', async ({ api }) => {
    const guess = () => api.client().fetch('/session', post({ token: 'wrong' }));
    for (let n = 0; n < FAILURES_PER_MINUTE; n++) expect((await guess()).status).toBe(401);
    const limited = await guess();
    expect([limited.status, Number(limited.headers.get('retry-after')) > 0]).toEqual([429, true]);
    expect((await api.bearer('wrong').rest('GET', '/me')).status).toBe(429);
    expect((await api.admin.rest('GET', '/me')).status).toBe(200);
    expect((await api.client().fetch('/session', post({ token: ADMIN_TOKEN }))).status).toBe(200);
  });
});

test('a foreign Host or Origin gets 403 everywhere, whatever its token', async ({ api }) => {
  // fetch would not send a Host of our choosing.
  const statusOf = (path: string, headers: object) =>
    new Promise((resolve, reject) => {
      const options = { headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers } };
      request(`${api.url}${path}`, options, (reply) => resolve(reply.resume().statusCode))
        .on('error', reject)
        .end();
    });
  for (const headers of [{ host: 'rebound.example' }, { origin: 'http://127.0.0.1:1' }]) {
    for (const path of ['/', '/healthz', '/api/v1/me', '/trpc/session.me'])
      expect(await statusOf(path, headers)).toBe(403);
    await expect(api.admin.connect(headers)).rejects.toThrow('403');
  }
  const proxied = { host: 'runs.example.org', origin: 'https://runs.example.org' };
  expect(await statusOf('/api/v1/me', proxied)).toBe(200);
  await expect(api.admin.connect(proxied)).resolves.toBeDefined();
});
