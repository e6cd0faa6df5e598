// One server, as an ordinary user, with its worktrees and clean checkouts on small disks of their own.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { until, World, writeFiles } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { BIN } from '../support/server-process.ts';

const AS_USER = '--dev-bind / / --unshare-user --uid 1000 --gid 1000'.split(' ');
const smallDisk = (folder: string) => ['--size', `${8 << 20}`, '--tmpfs', folder];
const canMount = spawnSync('bwrap', [...AS_USER, ...smallDisk('/tmp'), 'true']).status === 0;
const UNREVIEWED = { review: { policy: 'off' } } as const;

describe.runIf(shouldRun('The tests of faults', canMount, 'Bubblewrap is missing, or cannot mount here.'))(
  'on a machine',
  () => {
    const world = new World('off');
    let disks = '';

    beforeAll(async () => {
      (await world.open()).configure();
      const mounts = ['checkouts', 'worktrees'].flatMap((name) => smallDisk(join(world.home, name)));
      const serve = [process.execPath, BIN, 'serve', '--port', '0'];
      const server = spawn('bwrap', [...AS_USER, ...mounts, ...serve], { env: world.env });
      server.stdout.on('data', (text) => (world.server.output += text));
      server.stderr.on('data', (text) => (world.server.output += text));
      world.server.url = await until('the server', () => /listening on (\S+)/.exec(world.server.output)?.[1]);
      const file = join(world.home, 'server.json');
      await until('its pid', () => existsSync(file));
      disks = `/proc/${JSON.parse(readFileSync(file, 'utf8')).pid}/root${world.home}`;
    });
    afterAll(() => world.close());

    const ballast = () => join(world.home, 'checkouts', 'ballast');
    /** Shell that fills the disk the first time that it runs. */
    const fillOnce = (name: string) =>
      `test -e ${world.scratch(name)} || { touch ${world.scratch(name)}; cat /dev/zero > ${ballast()}; }`;

    test.each(['check', 'setup', 'hook', 'probe'])('a disk that fills during a %s costs no call', async (during) => {
      const repo = world.newRepo({ 'a.test.js': 'old\n' });
      const fill = fillOnce(during);
      if (during === 'hook') writeFiles(repo.path, { '.git/hooks/pre-commit': `#!/bin/sh\n${fill}` });
      const settings = {
        ...UNREVIEWED,
        setup: during === 'setup' ? [fill] : [],
        verify: [during === 'check' ? fill : 'true'],
        ...(during === 'probe' && { test: fill }),
      };
      const run = await world.submit(
        { repo: repo.path, settings },
        {
          implement: async (call) => void (await call.sh('echo new > a.test.js; echo 1 > a.js')),
        },
      );
      const { detail, resumeAt } = await run.reach('machine_fault');
      expect([detail, resumeAt]).toEqual([expect.stringContaining('The disk is full'), expect.any(String)]);

      rmSync(join(disks, 'checkouts', 'ballast'));
      await run.act('resume');
      expect((await run.reach('ready')).usage.calls).toBe(1);
    });

    test('a check that only speaks of a full disk has failed', async () => {
      const verify = ['echo "ENOSPC: no space left on device"; echo Killed; echo x > /dev/full'];
      await (await world.submit({ settings: { ...UNREVIEWED, verify, fixAttempts: 0 } })).reach('checks_failing');
    });

    test('folders that are left read-only or unreadable are committed, restored, merged into and freed', async () => {
      const lock = (folder: string) =>
        `mkdir -p ${folder}/a/b && touch ${folder}/a/b/f && chmod 0 ${folder}/a/b && chmod 555 ${folder}/a ${folder}`;
      const repo = world.newRepo({ 'src/a.txt': 'a\n', '.gitignore': 'made\n' });
      const settings = {
        ...UNREVIEWED,
        setup: [lock('made')],
        verify: [
          `test ! -e out && test ! -e made/new && ${lock('out')} && chmod u+w made && touch made/new && chmod 555 made src .`,
        ],
      };
      const implement = async (call) => void (await call.sh(`${lock('new')}; chmod 0 .countersign; chmod 555 src .`));
      const run = await world.submit({ repo: repo.path, settings }, { implement });
      const { head } = await run.reach('ready');
      expect(repo.changed('main', head)).toEqual(['new/a/b/f']);

      repo.commit({ 'src/a.txt': 'b\n' });
      await run.act('merge', { head });
      await run.reach('merged');
      await world.admin.trpc.machine.prune.mutate({ worktrees: '1ms' });
      await until(
        'the worktree to go',
        () => !readdirSync(join(disks, 'worktrees')).some((name) => name.includes(run.id)),
      );
      expect(readdirSync(join(disks, 'checkouts'))).toEqual([]);
    });
  },
);
