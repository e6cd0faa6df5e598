import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findExecutable } from '../../apps/server/src/execution/executables.ts';
import { test, until, writeFiles } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';

const SECRET = /made-up-\w+/g;

test('a viewer sees no secret by any route, and an operator sees the commands', async ({ world }) => {
  const script = 'cat >/dev/null; echo "refused: $1 $PLAIN https://made-up-login@git.example/a.git" >&2; exit 1';
  writeFiles(world.bin, { agent: `#!/bin/sh\n${script}\n` });
  await world.start({
    agents: {
      mine: {
        engine: 'command',
        command: ['sh', `${world.bin}/agent`, 'made-up-argument'],
        env: { PLAIN: 'made-up-variable' },
      },
    },
    notify: [{ url: 'http://127.0.0.1:1/made-up-hook', format: 'slack' }],
    setup: ['echo made-up-setup $DATABASE; false'],
    env: { DATABASE: 'made-up-database' },
    review: { policy: 'off' },
  });
  const viewer = await world.member('wallboard', 'viewer');
  const sockets = [await viewer.listen(), await viewer.subscribe('views.live')];
  const run = await world.submit();
  expect((await run.reach('setup_failed')).detail).toContain('made-up-setup');
  expect((await viewer.trpc.runs.get.query({ id: run.id })).detail).toContain('"echo (hidden 1)" failed');
  const seen: unknown[] = [await (await viewer.fetch(`/api/v1/runs/${run.id}/record.md`)).text()];
  await run.act('reconfigure', { settings: { setup: ['true'], verify: ['KEY=made-up-check true'] } });
  const { steps, operations } = await run.until('a failed call', ({ steps }) => steps.some(({ failure }) => failure));
  expect(steps[0].failure?.stderrTail).toContain('made-up-argument');
  await run.act('stop');

  const ofSteps = [...steps, ...operations].flatMap(({ id }) =>
    ['transcript', 'brief'].map((part) => `/${part}?step=${encodeURIComponent(id)}`),
  );
  const paths = [
    ...['', '/events', '/record', '/record.md', ...ofSteps].map((part) => `/runs/${run.id}${part}`),
    ...['/runs', '/events', '/agents', '/audit', '/audit/export?format=csv', '/machine/settings', '/machine/doctor'],
  ];
  for (const path of paths) {
    const reply = await viewer.fetch(`/api/v1${path}`);
    expect(reply.status, path).toBe(200);
    seen.push(await reply.text());
  }
  await until('the stop to be heard', () =>
    sockets.every(({ batches }) => JSON.stringify(batches).includes('"stopped"')),
  );

  writeFiles(world.home, { 'config.yaml': 'agents: { mine: { engine: command, command: [sh] } }' });
  await world.server.restart();
  seen.push(
    (await world.client({ authorization: `Bearer ${viewer.token}` }).rest('GET', `/runs/${run.id}`)).body.steps,
  );
  expect(JSON.stringify(seen.at(-1))).toContain('refused: (hidden) (hidden)');

  writeFiles(world.home, { 'config.yaml': 'notify: [{ url: made-up-misspelt }]' });
  expect((await world.admin.rest('GET', '/machine/settings')).body.message).toContain('made-up-misspelt');
  seen.push(await viewer.rest('GET', '/machine/settings'), await viewer.rest('GET', '/machine/doctor'));
  expect(JSON.stringify([seen, sockets.map(({ batches }) => batches)]).match(SECRET)).toBeNull();
});

const hasGitCrypt = shouldRun(
  "A viewer's sight of git-crypt",
  !!findExecutable('git-crypt', process.env.PATH),
  'Install it.',
);

test.runIf(hasGitCrypt)('a viewer reads nothing that git-crypt encrypts', async ({ world }) => {
  symlinkSync(findExecutable('git-crypt', process.env.PATH) ?? '', join(world.bin, 'git-crypt'));
  await world.start({ review: { policy: 'diff_only' } });
  const repo = world.newRepo();
  repo.git('crypt', 'init');
  repo.commit({ '.gitattributes': '*.conf filter=git-crypt\n', 'a.conf': 'host = made-up-host\n' });
  const viewer = await world.member('wallboard', 'viewer');
  const socket = await viewer.listen();
  const run = await world.submit(
    { repo: repo.path, settings: { verify: ['cat a.conf'] } },
    {
      async implement(call) {
        await call.emit({ type: 'text', text: 'I tried made-up-draft.' });
        await call.write('a.conf', 'host = made-up-host\nuser = made-up-user\n');
        return { status: 'done', summary: 'It logs in as made-up-user.' };
      },
    },
  );
  const { steps, operations } = await run.reach('ready');
  const ofSteps = [...steps, ...operations].flatMap(({ id }) =>
    ['transcript', 'brief'].map((part) => `/${part}?step=${encodeURIComponent(id)}`),
  );
  const seenBy = async (client: typeof viewer) => {
    const parts = ['', '/diff', '/diff?to=worktree', '/events', '/record.md', ...ofSteps];
    const replies = await Promise.all(parts.map((part) => client.fetch(`/api/v1/runs/${run.id}${part}`)));
    expect(replies.filter(({ ok }) => !ok)).toEqual([]);
    return (await Promise.all(replies.map((reply) => reply.text()))).join();
  };
  expect(new Set((await seenBy(world.admin)).match(SECRET)).size).toBe(3);
  const seen = await seenBy(viewer);
  expect(seen).toContain('It logs in as (hidden).');
  repo.git('crypt', 'lock');
  expect([seen, await seenBy(viewer), JSON.stringify(socket.batches)].join().match(SECRET)).toBeNull();
});
