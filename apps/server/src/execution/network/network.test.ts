import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { NetworkSettings } from '@countersign/shared';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failedConnectionsIn } from './failed-connections.ts';
import { parseHostList } from './loopback.ts';
import { allowedHosts } from './presets.ts';
import { routeTo } from './proxy/routes.ts';
import { upstreamFor, upstreamOf } from './upstream.ts';

const NAMES: Record<string, string[]> = {
  'home.test': ['127.0.0.1'],
  'mapped.test': ['::ffff:127.0.0.1'],
  'zero.test': ['0.0.0.0'],
  'link.test': ['169.254.7.7'],
  'mixed.test': ['::1', '192.0.2.7'],
  'gone.test': [],
};

/** Decides only: nothing is looked up, and nothing is connected to. */
async function route(allow: string[], target: string, env: NodeJS.ProcessEnv = {}) {
  const [, host = '', port] = /^(.+):(\d+)$/.exec(target) ?? [];
  const asked: string[] = [];
  const rules = { allow: parseHostList(allow), upstream: upstreamOf(env) };
  const found = await routeTo(rules, { host, port: Number(port), isTunnel: true }, async (name) => {
    asked.push(name);
    return NAMES[name] ?? ['192.0.2.1'];
  });
  const where = {
    ...found,
    ...(found.is === 'direct' && { addresses: found.addresses.map(({ address }) => address) }),
  };
  return { asked, said: Object.values(where).flat().join(' ') };
}

describe('the route of a connection', () => {
  test.for([
    ['a.test', 'a.test:22', 'direct 192.0.2.1'],
    ['A.Test.:443', 'a.test:443', 'direct 192.0.2.1'],
    ['bücher.test', 'xn--bcher-kva.test:443', 'direct 192.0.2.1'],
    ['a.test:443', 'a.test:80', 'refused a.test:80'],
    ['a.test', 'b.a.test:443', 'refused b.a.test:443'],
    ['a.test', '192.0.2.1:443', 'refused 192.0.2.1:443'],
    ['*.a.test', 'c.b.a.test:443', 'direct 192.0.2.1'],
    ['*.a.test', 'a.test:443', 'refused a.test:443'],
    ['*.a.test', 'bada.test:443', 'refused bada.test:443'],
    ['*.test', 'gone.test:443', 'unknown_name'],
    ['localhost:5432', '127.0.0.1:5432', 'direct 127.0.0.1'],
    ['127.0.0.1:5432', 'localhost:5432', 'direct 127.0.0.1'],
    ['localhost:5432', 'localhost:4717', 'refused localhost:4717'],
    ['*.test', 'home.test:4717', 'refused 127.0.0.1:4717'],
    ['home.test:80 localhost:80', 'home.test:80', 'direct 127.0.0.1'],
    ['*.test', 'mapped.test:80', 'refused 127.0.0.1:80'],
    ['*.test [::ffff:127.0.0.1]:80', 'mapped.test:80', 'direct ::ffff:127.0.0.1'],
    ['0.0.0.0:11434', 'localhost:11434', 'direct 127.0.0.1 ::1'],
    ['*.test', 'zero.test:80', 'refused 0.0.0.0:80'],
    ['*.test', 'link.test:80', 'refused 169.254.7.7:80'],
    ['*.test', 'mixed.test:80', 'direct 192.0.2.7'],
  ])('with %s, to %s, is %s', async ([allow, target, expected]) => {
    expect((await route(allow.split(' '), target)).said).toBe(expected);
  });

  test('a name that is not listed is not looked up', async () => {
    expect((await route(['a.test'], 'secret.b.test:443')).asked).toEqual([]);
  });

  test("the user's proxy gets only what is listed, and nothing that leads to this machine", async () => {
    const via = async (target: string) =>
      (await route(['*.test', 'localhost:3000'], target, { HTTPS_PROXY: 'proxy.test:3128' })).said;
    expect(await via('gone.test:443')).toBe('upstream http://proxy.test:3128');
    expect(await via('other.example:443')).toBe('refused other.example:443');
    expect(await via('home.test:443')).toBe('refused 127.0.0.1:443');
    expect(await via('localhost:3000')).toBe('direct 127.0.0.1 ::1');
  });
});

test("NO_PROXY and an agent's own variables choose the upstream proxy", () => {
  const server = {
    https_proxy: 'http://one',
    HTTP_PROXY: 'http://two',
    NO_PROXY: '.corp.test, 10.0.0.0/8 b.test:8443',
  };
  const upstream = upstreamOf(server);
  const direct = ['git.corp.test:443', 'corp.test:443', 'notcorp.test:443', '10.1.2.3:443', 'b.test:8443', 'b.test:443']
    .map((target) => target.split(':'))
    .map(([host, port]) => upstreamFor(upstream, host, Number(port), true) === null);
  expect(direct).toEqual([true, true, false, true, true, false]);
  expect(upstreamFor(upstream, 'a.test', 80, false)).toBe('http://two');
  expect(upstreamOf(server, { HTTPS_PROXY: 'socks5://own' }).https).toBe('socks5://own');
});

test.for([
  '*',
  'https://a.test',
  'a.test/x',
  'a.test:0',
  'a.test:70000',
  'a.*.test',
  '*.10.0.0.1',
  'a.test, b.test',
  'a,b',
  'u@a.test',
  '10.0.0.0/8',
  'localhost',
  '127.1',
  '0.0.0.0',
  '[::]',
  '[::ffff:127.0.0.1]',
  '::1',
  'registries',
  '',
])('the setting refuses "%s"', (entry) => expect(NetworkSettings.safeParse({ allow: [entry] }).success).toBe(false));

test('every host of the preset is a valid entry', () => {
  const hosts = allowedHosts(NetworkSettings.parse({ presets: 'registries' }));
  expect(hosts).toContain('registry.npmjs.org:443');
  expect(parseHostList(hosts)).toHaveLength(hosts.length);
});

test.runIf(process.platform === 'linux')('output tells of connections that the proxy never saw', async () => {
  const service = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void service.close());
  await once(service, 'listening');
  const { port } = service.address() as AddressInfo;
  for (const line of [
    `Error: connect ECONNREFUSED 127.0.0.1:${port}`,
    `curl: (7) Failed to connect to localhost port ${port} after 0 ms`,
    `connection to server at "localhost" (::1), port ${port} failed: Connection refused`,
  ]) {
    expect(failedConnectionsIn(line, [])).toEqual([`localhost:${port}`]);
    expect(failedConnectionsIn(line, parseHostList([`127.0.0.1:${port}`]))).toEqual([]);
  }
  expect(failedConnectionsIn(`ECONNREFUSED 127.0.0.1:10\nListening on localhost:${port}`, [])).toEqual([]);
  expect(failedConnectionsIn('cause: Error: getaddrinfo EAI_AGAIN API.a.test', [])).toEqual(['api.a.test']);
});
