// A preview and a receipt say what an action does, and an action is refused if what it relies on has changed.
import { existsSync, writeFileSync } from 'node:fs';
import type { Action, Effect } from '@countersign/shared';
import { describe, expect, test } from 'vitest';
import { type AgentCall, never, sharedWorld, until } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';

const world = sharedWorld({ concurrency: 32 });

const ONE_LENS = { review: { policy: 'diff_only' } } as const;
const rejects = (call: AgentCall) => ({
  verdict: 'changes_required',
  findings: [{ severity: 'important', text: `Cents are dropped (${call.nth})` }],
});
const prose = (effect: Effect) => effect.map(({ text }) => text).join('\n');

async function preview({ id }: { id: string }, action: Action, body: object = {}): Promise<string> {
  const { stdout } = await world.cli([
    action,
    id,
    ...Object.entries(body).flatMap(([flag, value]) => [`--${flag}`, String(value)]),
    '--dry-run',
    '--json',
  ]);
  return prose(JSON.parse(stdout).effect);
}

describe.concurrent('the effect of', () => {
  test('clear names the review that it skips, and its preview is its receipt', async () => {
    const run = await world.submit({ settings: { review: { rounds: 1, escalate: false } } }, { review: rejects });
    const { head, version } = await run.reach('review_ceiling');
    const said = await preview(run, 'clear', { head, reason: 'Fine' });
    expect(said).toMatch(/Overrules the spec review.*Skips the quality review.*becomes ready/s);
    expect((await run.get()).version).toBe(version);
    expect(prose((await run.attempt('clear', { head, reason: 'Fine' })).body.effect)).toBe(said);
  });

  test("clear on a plan's task is that the next task starts", async () => {
    const run = await submitPlanned(
      world,
      {
        plan: () => plan(task(1, { tdd: false }), task(2, { tdd: false })),
        review: (call) => (call.task === 'T-1' ? rejects(call) : call.approval()),
      },
      { review: { rounds: 1, escalate: false } },
    );
    const { head } = await run.reach('review_ceiling');
    const said = await preview(run, 'clear', { head, reason: 'Fine' });
    expect([said.includes('Starts task T-2'), said.includes('ready')]).toEqual([true, false]);
  });

  test('merge, archive and reject names the other runs that they reach', async () => {
    const repo = world.newRepo().path;
    const first = await world.submit({ repo, title: 'Add the table', settings: ONE_LENS });
    const second = await world.submit({ repo, title: 'Show the table', after: [first.id], settings: ONE_LENS });
    const { head } = await second.reach('ready');
    expect(await preview(second, 'merge', { head })).toMatch(/on main.*"Add the table" is in its branch/s);
    expect(await preview(first, 'archive')).toMatch(/"Show the table" comes after this run.*keeps its work/);
    expect(await preview(first, 'reject')).toMatch(/"Show the table" comes after this run.*cannot land/);
  });

  test('extend past the ceiling allows for the rule that no rework starts past 80% of the budget', async () => {
    const run = await world.submit(
      { settings: { budget: { usd: 1 }, review: { rounds: 1, escalate: false } } },
      { implement: (call) => call.spend({ costUsd: 0.9 }).then(call.change), review: rejects },
    );
    const { needs } = await run.reach('review_ceiling');
    expect(needs).toEqual({ rounds: 1, usd: 0.13 });
    expect(await preview(run, 'extend', { rounds: 1 })).toMatch(/2 review rounds.*past 80%.*another \$0\.13/s);
    expect(await preview(run, 'extend', { rounds: 1, usd: 0.13 })).toContain('reworks it');
  });

  test('extend on a stopped run is that it stays stopped', async () => {
    const run = await world.submit({}, { implement: never });
    await run.call('implement');
    await run.act('stop');
    await run.reach('stopped');
    expect(await preview(run, 'extend', { usd: 5 })).toContain('stays stopped');
  });

  test('prioritize and resume in the merge queue is a move and a landing', async () => {
    const [repo, begun, go] = [world.newRepo(), world.scratch('begun'), world.scratch('go')];
    const verify = [`test -e moved.txt || exit 0; touch ${begun}; until test -e ${go}; do sleep 0.1; done`];
    const runs = await Promise.all(
      ['a', 'b', 'c', 'd'].map((name) =>
        world.submit(
          { repo: repo.path, settings: { ...ONE_LENS, verify } },
          { implement: (call) => call.write(name, name) },
        ),
      ),
    );
    const ready = await Promise.all(runs.map((run) => run.reach('ready')));
    repo.commit({ 'moved.txt': 'The base moves.\n' });
    for (const [index, run] of runs.entries()) {
      await run.act('merge', { head: ready[index].head });
      await until('the merge check', () => existsSync(begun));
    }
    for (const run of runs.slice(1)) await run.until('its place', ({ detail }) => /behind/.test(detail ?? ''));
    await runs[3].act('stop');
    expect(prose((await runs[2].attempt('prioritize')).body.effect)).toContain('from place 3 to place 2');
    writeFileSync(go, '');
    const merged = await Promise.all(runs.slice(0, 3).map((run) => run.reach('merged')));
    expect(repo.git('rev-parse', 'main^', 'main').split('\n')).toEqual([merged[2].landedAs, merged[1].landedAs]);
    expect(await preview(runs[3], 'resume')).toMatch(/Lands \w{7} on main/);
  });
});

describe.concurrent('what show suggests', () => {
  test('after a silence is more silence, and the command works once', async () => {
    const run = await world.submit({ settings: { budget: { idle: '1s' } } }, { implement: never });
    await run.reach('agent_failed');
    const [, command] = /countersign (extend .*)/.exec((await world.cli(['show', run.id])).stdout) ?? [];
    expect(command).toContain('--idle 1s');
    expect((await world.cli(command.split(' '))).stdout).toContain('Allows 2s of silence');
    expect((await world.cli(command.split(' '))).stderr).toContain('Its limits have changed');
  });
});

test('a resume that saw a pause does not waive checks that then fail on the base', async () => {
  const go = world.scratch('base-go');
  const repo = world.newRepo({ 'countersign.yaml': `verify: until test -e ${go}; do sleep 0.1; done; exit 1` });
  const run = await world.submit({ repo: repo.path });
  const { version } = await run.act('pause');
  await run.act('resume');
  writeFileSync(go, '');
  await run.reach('base_failing');
  expect((await run.attempt('resume', { seen: version })).status).toBe(409);
  expect(await preview(run, 'resume')).toContain('the checks fail on the base');
});
