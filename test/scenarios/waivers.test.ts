import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fields, sharedWorld } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';

const world = sharedWorld();

test.concurrent('a waiver from the command line is previewed, audited, and told to every later agent', async () => {
  const run = await world.submit(
    {
      acceptance: ['Totals keep their cents', 'Names are plain'],
      settings: { verify: ['test ! -e broken'], review: { policy: 'diff_only', rounds: 1, escalate: false } },
    },
    {
      review: (call) =>
        call.nth === 1
          ? {
              ...call.objection({ text: 'Rename the walrus', criterion: 'AC-2' }, 'Cents are dropped', 'It is slow'),
              summary: 'The walrus is badly named, and cents are dropped.',
              criteria: [{ id: 'AC-2', status: 'not_met', note: 'See the walrus' }],
            }
          : call.objection('Refunds are booked twice'),
      adjudicate: (call) => ({ ...call.ruling('rejected', 'Cents are lost, but it is fast.'), dismissed: ['F-3'] }),
      rework: (call) => call.write('broken', ''),
      fix: (call) => call.sh('rm broken; echo 1 > mended').then(() => 'Mended.'),
    },
  );
  const { head, version } = await run.reach('review_ceiling');
  const waive = (...flags: string[]) =>
    world.cli(['waive', run.id, '--head', head.slice(0, 7), '--reason', 'The name is our own.', ...flags]);
  const { stdout } = await waive('--findings', 'F-1,F-2', '--dry-run');
  expect(stdout).toMatch(/Overrules the diff review.+Overrules the adjudicator.+becomes ready/s);
  expect((await waive('--findings', 'F-1')).stdout).toContain('The run is still held. F-2 still blocks it.');
  const stale = await waive('--findings', 'F-2', '--seen', `${version}`);
  expect(stale.stderr).toContain('Meanwhile admin waived findings');

  await run.act('extend', { rounds: 1 });
  const later = [await run.call('rework'), await run.call('fix'), await run.call('review', 2)];
  for (const { brief } of [...later, await run.call('adjudicate', 2)])
    expect(brief).toMatch(/## Waived findings[^#]+Rename the walrus[^#]+The name is our own/);
  expect(later[0].brief).not.toContain('AC-2 is not met');
  const { entries } = await world.admin.trpc.audit.list.query({ runId: run.id, kind: ['ruling'] });
  expect(fields(entries, 'by', 'action', 'detail')).toEqual(['admin waive F-1', 'adjudicator:judge waive F-3']);
});

test.concurrent('an amended spec goes back to the planner, and an amended criterion into a rerun', async () => {
  const run = await submitPlanned(world, {}, { plan: { approval: 'required' } });
  const before = await run.reach('plan_approval');
  writeFileSync(world.scratch('spec.md'), 'The pieces are painted.\n');
  await world.cli(['revise', run.id, '--message', 'Paint them.', '--spec', world.scratch('spec.md')]);
  expect((await run.call('plan_fix')).brief).toContain('The pieces are painted.');
  expect((await run.call('review', 2)).brief).toContain('The pieces are painted.');
  expect((await run.reach('plan_approval')).plan?.hash).not.toBe(before.plan?.hash);

  const direct = await world.submit({ acceptance: ['It is red'], settings: { review: { policy: 'off' } } });
  await direct.reach('ready');
  await world.cli(['revise', direct.id, '--message', 'My mistake.', '--criterion', 'AC-1=It is blue']);
  const { stdout } = await world.cli(['rerun', direct.id, '--task', 'Paint it.', '--set', 'budget.usd=3', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    task: 'Paint it.',
    acceptance: [{ text: 'It is blue' }],
    settings: { review: { policy: 'off' }, budget: { usd: 3 } },
  });
});

test.concurrent("a waiver of one task's finding does not cover the same words about the next task", async () => {
  const run = await submitPlanned(
    world,
    {
      plan: () => plan(task(1), task(2)),
      review: (call) => (call.task ? call.objection('The test proves nothing') : call.approval()),
    },
    { review: { rounds: 1, adjudicate: false } },
  );
  const { head } = await run.reach('review_ceiling');
  await run.act('waive', { head, findings: ['F-1'], reason: 'This piece is trivial.' });
  const { findings } = await run.until('a second finding', (now) => now.findings.length === 2);
  expect(fields(findings, 'task', 'status')).toEqual(['T-1 accepted', 'T-2 open']);
});
