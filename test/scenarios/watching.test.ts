import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, latch, never, test, until, writeFiles } from '../support/index.ts';

const ONE_LENS = { review: { policy: 'diff_only' } } as const;
const outOfQuota = (call: AgentCall) =>
  call.fail({ class: 'quota', resetAt: new Date(Date.now() + 36e5).toISOString() });

describe.concurrent('an operator who watches', () => {
  test('is told of every stand-in, once for each run, role and pair of agents', async ({ world }) => {
    await world.start({
      agents: { junior: {}, spare: {}, senior: {}, second: {}, third: {} },
      tiers: { standard: ['junior', 'spare'], complex: ['senior', 'second', 'third'] },
    });
    const first = await world.submit(
      { settings: ONE_LENS },
      {
        implement: (call) => (call.agent === 'junior' ? outOfQuota(call) : call.change()),
        review: (call) => (call.agent === 'senior' ? outOfQuota(call) : call.approval()),
      },
    );
    await first.reach('ready');

    const run = await world.submit({ settings: { review: { quorum: 2 } } });
    const ready = await run.reach('ready');
    expect(fields(await run.events('fallback'), 'role', 'lens', 'round', 'from', 'to', 'reason')).toEqual([
      'implement null null junior spare quota',
      'review spec 1 senior third quota',
    ]);
    // The second of the tier would have had a seat anyway.
    expect(new Set(fields(ready.reviews, 'agent', 'standsInFor'))).toEqual(new Set(['second null', 'third senior']));
    expect(ready).toMatchObject({ agent: 'spare', agentStandsInFor: 'junior', fellBack: true });
    expect((await world.cli(['events', run.id])).stdout).toContain(
      'third took over from senior in round 1 of spec review',
    );
  });

  test('is told who escalated to whom, and after which review', async ({ world }) => {
    await world.start();
    const review = (call: AgentCall) => (call.nth === 1 ? call.objection() : never());
    const run = await world.submit({ settings: { review: { policy: 'diff_only', rounds: 2 } } }, { review });
    await run.call('review', 2);
    expect(await run.events('escalation')).toMatchObject([
      { lens: 'diff', round: 1, task: null, fromAgent: 'junior', toAgent: 'senior' },
    ]);
    // The mark belongs to the writer, not to the reviewer who works now.
    expect(await run.get()).toMatchObject({ escalated: true, agent: 'junior', agentEscalated: false });
  });

  test("reads a writer's edits so far, which disturbs nothing and shows nothing private", async ({ world }) => {
    const repo = world.newRepo({ 'kept.txt': 'old\n', 'gone.txt': 'gone\n' });
    writeFiles(repo.path, { '.env': 'API_KEY=made-up-key-4711\n' });
    await world.start();
    const [written, read] = [latch(), latch()];
    const implement = async (call: AgentCall) => {
      await call.sh('echo new > kept.txt; rm gone.txt; cp .env notes.txt; head -c 5000000 /dev/zero > dump');
      written.open();
      await read.opened;
      await call.sh('rm notes.txt dump');
    };
    const settings = { ...ONE_LENS, copy: ['.env'], setup: ['echo made > made.txt'] };
    const run = await world.submit({ repo: repo.path, settings }, { implement });
    await written.opened;
    const { cwd } = await run.call('implement');
    const index = repo.git('-C', cwd, 'rev-parse', '--git-path', 'index');
    const stateOfGit = () => [readFileSync(index), repo.git('count-objects'), existsSync(`${index}.lock`)];
    const before = stateOfGit();

    const { to, files } = await world.admin.trpc.runs.diff.query({ id: run.id, to: 'worktree' });
    expect([to, ...fields(files, 'path', 'status')]).toEqual([
      'worktree',
      'gone.txt deleted',
      'kept.txt modified',
      'notes.txt added',
      'dump added',
    ]);
    expect(files.slice(2).map(({ patch }) => patch)).toEqual([expect.stringContaining('+API_KEY=[redacted]'), null]);
    expect((await world.cli(['diff', run.id])).stdout).toContain('-old\n+new');
    expect(stateOfGit()).toEqual(before);

    read.open();
    await run.reach('ready');
    await run.act('archive');
    await until('the worktree to be freed', () => !existsSync(cwd));
    const later = await world.admin.trpc.runs.diff.query({ id: run.id, to: 'worktree' });
    expect(fields(later.files, 'path')).toEqual(['gone.txt', 'kept.txt']);
  });

  test("sees the try, a provider's retries, and the runs that wait", async ({ world }) => {
    const retry = '{"type":"system","subtype":"api_retry","error":"overloaded","error_status":529}';
    writeFiles(world.bin, {
      retrying: `[ -e tried ] || { touch tried; exit 1; }\necho '${retry}\n${retry}'; sleep 60`,
    });
    await world.start({
      agents: { junior: { engine: 'claude', command: ['sh', join(world.bin, 'retrying')] }, senior: {} },
      tiers: { standard: ['junior'], complex: ['senior'] },
    });
    const run = await world.submit({ title: 'First', settings: { budget: { idle: '10m' } } });
    const next = await world.submit({ title: 'Second', after: [run.id] });
    const beat = await until('two retries', async () => {
      const { heartbeats } = await world.admin.trpc.runs.heartbeats.query();
      return heartbeats.find(({ retrying }) => retrying?.count === 2);
    });
    expect(beat).toMatchObject({ try: 2, idleLimitMs: 600_000, retrying: { lastError: 'overloaded 529' } });

    const [list, shown, shownNext] = await Promise.all(
      [['list'], ['show', run.id], ['show', next.id]].map(async (args) => (await world.cli(args)).stdout),
    );
    for (const text of [list, shown])
      expect(text).toMatch(/2 retries of the provider: overloaded 529 · try 2 · .* beat \d+s ago · silence ends it in/);
    expect(shown).toMatch(/Comes before\n.*Waiting +Second/);
    expect(shownNext).toMatch(/Comes after\n.*Working +First/);
  });
});
