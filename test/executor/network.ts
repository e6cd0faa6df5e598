import { join } from 'node:path';
import { NetworkSettings } from '@countersign/shared';
import { fetching, fetchingByProxy, openSite } from '../support/site.ts';
import { confined } from './hidden-files.ts';
import { Repository, type RigTest, waitFor, writeFiles } from './rig.ts';

const OWN_SERVER = `node -e "const s = http.createServer((_, r) => r.end()).listen(process.env.COUNTERSIGN_PORT, () => fetch('http://127.0.0.1:' + s.address().port).then(() => process.exit()))"`;

export function allowList(test: RigTest) {
  test('setup, agents, hooks, filters and checks reach what is listed, and an agent its own hosts too', async ({
    rig,
    expect,
    onTestFinished,
  }) => {
    const [listed, other, agents] = await Promise.all([1, 2, 3].map(() => openSite(onTestFinished)));
    const tryAll = (who: string) =>
      [listed, other, agents]
        .flatMap(({ address }) => [fetching(address, `/${who}`), fetchingByProxy(address, `/${who}/proxied`)])
        .concat('true')
        .join('; ');
    rig.repo.commit({ '.gitattributes': '*.txt filter=asking\n' });
    rig.repo.git('config', 'filter.asking.clean', `${tryAll('filter')}; cat`);
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': `#!/bin/sh\n${tryAll('hook')}` });
    rig.surroundings.network = NetworkSettings.parse({ allow: listed.address });
    // None of these widens the list.
    const env = { HTTP_PROXY: `http://${other.address}`, OPENAI_BASE_URL: `http://${other.address}` };
    const run = await confined(rig, { setup: [tryAll('setup')], env });
    const writer = run.writer(`${tryAll('agent')}; echo new > new.txt`);
    const written = await run.do({ ...writer, agent: { ...writer.agent, hosts: [`localhost:${agents.port}`] } });
    expect(written).toMatchObject({ commit: { status: 'committed' }, refusedHosts: [other.address, agents.address] });
    const isForbidden = fetchingByProxy(other.address, '/', '403 Forbidden');
    expect(await run.verify([tryAll('check'), OWN_SERVER, isForbidden])).toMatchObject({ status: 'passed' });

    const both = (...names: string[]) => new Set(names.flatMap((who) => [`/${who}`, `/${who}/proxied`]));
    expect(new Set(listed.paths)).toEqual(both('setup', 'agent', 'filter', 'hook', 'check'));
    expect(new Set(agents.paths)).toEqual(both('agent'));
    expect(other.paths).toEqual([]);
  });

  test("a refused host shows no secret, and the user's proxy is told the host that was judged", async ({
    rig,
    expect,
    onTestFinished,
  }) => {
    const upstream = await openSite(onTestFinished);
    rig.surroundings.network = NetworkSettings.parse({ allow: 'listed.invalid' });
    const run = await confined(rig, { env: { API_KEY: 'Made-Up-Secret-77' } });
    const hosts = ['$API_KEY.a.invalid', 'other.invalid:80@Listed.invalid'];
    const writer = run.writer(hosts.map((host) => fetchingByProxy(host, '/a?b')).join('; '));
    const env = { http_proxy: `http://${upstream.address}`, no_proxy: '' };
    const { refusedHosts } = await run.do({ ...writer, agent: { ...writer.agent, env } });
    expect([refusedHosts, upstream.paths]).toEqual([['[redacted].a.invalid:80'], ['http://listed.invalid/a?b']]);
  });

  test.for(['remembers', 'does not remember'])(
    "a submodule's address that an agent wrote is fetched only if listed, where the user's git %s the old one",
    async (memory, { rig, expect, onTestFinished }) => {
      const site = await openSite(onTestFinished);
      const library = new Repository(join(rig.dir, 'library'), rig.env);
      library.commit({ 'a.txt': 'a' });
      rig.repo.git('config', '--global', 'protocol.file.allow', 'always');
      rig.repo.git('submodule', 'add', library.path, 'lib');
      rig.repo.commit();
      if (memory !== 'remembers') rig.repo.git('submodule', 'deinit', '--force', 'lib');
      rig.surroundings.network = NetworkSettings.parse({});
      const run = await confined(rig);
      await run.write(`git config -f .gitmodules submodule.lib.url http://${site.address}/data`);
      expect(await run.verify(['true'])).toMatchObject({ refusedHosts: [site.address] });
      expect(site.paths).toEqual([]);

      rig.surroundings.network = NetworkSettings.parse({ allow: site.address });
      expect((await run.verify(['true'])).refusedHosts).toBeUndefined();
      expect(site.paths).not.toEqual([]);
    },
  );

  test('tests that lack a host give the probes no answer, and accuse nobody', async ({ rig, expect }) => {
    rig.surroundings.network = NetworkSettings.parse({});
    const run = await confined(rig);
    await run.write('mkdir test; touch code.sh test/new.sh');
    const work = { head: run.head, testFiles: ['test/**'], timeMs: null, headChecks: [], baseChecks: [] };
    const { proof } = await run.do({ kind: 'prove', command: fetchingByProxy('a.test', '/'), ...work });
    expect(proof).toMatchObject({ oldTests: 'inconclusive', newTests: 'inconclusive' });
    expect(proof.failsOwnTests).toBeUndefined();
  });

  test('a step keeps its way out while no server is there, and only so many refusals are kept', async ({
    rig,
    expect,
    onTestFinished,
  }) => {
    const site = await openSite(onTestFinished);
    rig.surroundings.network = NetworkSettings.parse({ allow: site.address, ignore: '*.quiet.test' });
    const run = await confined(rig);
    const refusals = `for n in $(seq 35); do export n; ${fetchingByProxy('$n.quiet.test', '/')}; ${fetchingByProxy('$n.test', '/')}; done`;
    const script = `${refusals}; touch ${rig.file('begun')}; ${waitFor(rig.file('go'))}; ${fetching(site.address, '/late')}`;
    const step = await run.start(run.writer(`${script}; touch ${rig.file('done')}`));
    await rig.appears('begun');
    await rig.letGo();
    rig.touch('go');
    await rig.appears('done');
    await (await rig.executor()).attach(step.key);
    const { refusedHosts } = await step.result();
    expect(refusedHosts).toEqual(Array.from({ length: 30 }, (_, n) => `${n + 1}.test:80`));
    expect(site.paths).toEqual(['/late']);
  });
}
