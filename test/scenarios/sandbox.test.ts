import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { test, writeFiles } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { NO_SANDBOX, SANDBOX_WORKS } from '../support/sandbox.ts';

describe.runIf(shouldRun('The sandbox scenarios', SANDBOX_WORKS, NO_SANDBOX))('in the sandbox', () => {
  test('a check reads what `expose` names and no other key, and doctor says so', async ({ world }) => {
    writeFiles(world.env.HOME as string, { '.ssh/id': 'made up', '.kube/config': 'made up', '.npmrc': '' });
    await world.start({ expose: ['~/.kube', '~/gone'] });
    const verify = ['test -s ~/.kube/config && test ! -e ~/.ssh/id'];
    const run = await world.submit({ settings: { review: { policy: 'diff_only' }, verify, fixAttempts: 0 } });
    await run.reach('ready');

    const { diagnoses } = JSON.parse((await world.cli(['doctor', '--json'])).stdout);
    expect(diagnoses.find(({ subject }) => subject === 'hidden')).toMatchObject({
      status: 'warning',
      detail: expect.stringMatching(
        /logins: ~\/.ssh\n.*alone: ~\/.npmrc\nExposed: ~\/.kube\n(Overlays.*\n)?Not exposed.*~\/gone$/,
      ),
    });
  });

  test("a repository's caches are pruned once none of its worktrees is left", async ({ world }) => {
    await world.start();
    const settings = { review: { policy: 'diff_only' } } as const;
    const [done, asking] = await Promise.all([
      world.submit({ settings }),
      world.submit({ repo: world.newRepo().path, settings: { review: { ...settings.review, approval: 'required' } } }),
    ]);
    await Promise.all([done.reach('ready'), asking.reach('approval_required')]);
    const { prune } = world.admin.trpc.machine;
    expect((await prune.mutate({})).caches).toBe(0);
    expect((await prune.mutate({ worktrees: '1ms' })).caches).toBe(1);
    expect(readdirSync(join(world.home, 'caches'))).toHaveLength(1);
  });
});
