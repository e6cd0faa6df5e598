// An operator's three ways into a call that is under way, from the page down to a real CLI in the sandbox.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SubmitRequest } from '@countersign/shared';
import { describe, expect, onTestFinished } from 'vitest';
import { Home } from '../../apps/server/src/home.ts';
import { decision, dialog, press, row, see, test } from '../browser/dashboard.ts';
import { never, until, type World, writeFiles } from '../support/index.ts';
import { processesOf } from '../support/processes.ts';
import { type Cli, pinnedAgent } from './clis.ts';
import type { Step } from './model-server/script.ts';
import { ModelServer } from './model-server/server.ts';

const TITLE = 'Greet the user';
const WRITE = { say: 'Writing the greeting.', write: { path: 'hello.txt', content: 'hello\n' } };
const WAIT_FOR_GO = `node -e "fs.writeFileSync('begun', ''); setInterval(() => fs.existsSync('go') && process.exit(), 20)"`;

/** Submits a run whose writer is the CLI, while the model plays the steps. */
async function startWriting(world: World, cli: Cli, steps: Step[], settings: SubmitRequest['settings'] = {}) {
  const model = await ModelServer.start();
  onTestFinished(() => model.close());
  model.play(steps);
  const { name, ...agent } = pinnedAgent(cli, world.env.HOME as string, model.url);
  await world.start({
    sandbox: 'auto',
    agents: { [name]: agent, reviewer: { family: 'zenith' } },
    tiers: { standard: [name], complex: ['reviewer'] },
  });
  const run = await world.submit({ title: TITLE, settings: { review: { policy: 'diff_only' }, ...settings } });
  const worktree = new Home(world.home).worktree(run.id);
  const toolBegun = () => until('the tool to run', () => existsSync(join(worktree, 'begun')), 100_000);
  return { model, run, worktree, toolBegun };
}

describe.each(['claude', 'codex'] as const)('%s, from the dashboard', (cli) => {
  test('is stopped in the middle of a tool, which leaves its work and no process', async ({ world, open }) => {
    const marker = join(world.folder, 'tool');
    const steps = [WRITE, { shell: `${WAIT_FOR_GO} ${marker}/` }, { after: never() }];
    const { run, toolBegun } = await startWriting(world, cli, steps);
    const page = await open();
    await toolBegun();
    await see(row(page, TITLE), 'node -e');
    expect(await processesOf(marker)).not.toEqual([]);

    await press(row(page, TITLE), /^Stop/);
    await press(dialog(page), /^Stop/);
    await see(row(page, TITLE), /^Stopped$/);
    const { head, unconfined, usage } = await run.reach('stopped');
    expect(await processesOf(marker)).toEqual([]);
    expect(world.repo.read(head, 'hello.txt')).toBe('hello');
    expect(usage.usd).toBeGreaterThan(0);
    expect(unconfined).toBe(false);
  });

  test('hears a steer while it works', async ({ world, open }) => {
    const steps = [WRITE, { shell: WAIT_FOR_GO }, { say: 'Done, with **no** new dependency.' }];
    const { model, run, worktree, toolBegun } = await startWriting(world, cli, steps);
    await toolBegun();
    const page = await open(`/runs/${run.id}/transcript`);
    await see(page.getByRole('group', { name: 'Transcript' }), 'Writing the greeting.');
    await page.getByLabel('Message to the working agent').fill('Prefer the standard library.');
    await press(page, 'Send');
    await see(page, 'Prefer the standard library.');
    // Codex alone does not wait for the tool.
    if (cli !== 'codex') writeFiles(worktree, { go: '' });

    const ready = await run.reach('ready');
    await see(page, 'Delivered');
    expect(model.heard).toContain('Prefer the standard library.');
    expect(ready.steps.map(({ role }) => role)).toEqual(['implement', 'review']);
  });

  test('goes on past its limit once that is extended', async ({ world, open }) => {
    const { model, run } = await startWriting(world, cli, [WRITE, { after: never() }], { budget: { usd: 0.001 } });
    const page = await open(`/runs/${run.id}`);
    await run.reach('budget');
    await see(decision(page), 'Reached its limit for cost');

    model.play([{ say: 'Done.' }]);
    await press(decision(page), /^Extend/);
    await dialog(page)
      .getByLabel(/^Add to cost/)
      .fill('2');
    await press(dialog(page), /^Extend/);
    const { head, budget } = await run.reach('ready');
    expect(budget.usd).toBeCloseTo(2, 1);
    await see(page.getByRole('region', { name: 'Progress' }), /^ ?of \$2(\.0\d)?$/);
    expect(world.repo.read(head, 'hello.txt')).toBe('hello');
  });
});
