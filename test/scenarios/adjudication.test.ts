import type { RunSettingsLayer } from '@countersign/shared';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, never, type Script, sharedWorld, test, until, type World } from '../support/index.ts';

const objects = (call: AgentCall) => call.objection();
const clears = (call: AgentCall) => call.ruling('cleared');

/** The first review rejects, and that is the ceiling. */
const toCeiling = (world: World, script: Script = {}, review: RunSettingsLayer['review'] = {}) =>
  world.submit({ settings: { review: { policy: 'diff_only', rounds: 1, ...review } } }, { review: objects, ...script });

describe.concurrent('with an uninvolved adjudicator', () => {
  const world = sharedWorld({ adjudicators: ['senior', 'junior', 'judge'] });

  test("it is the first who neither wrote nor objected, and hears nothing of the writer's own account", async () => {
    const implement = (call: AgentCall) =>
      call.change().then(() => ({ summary: 'A masterpiece', concerns: ['Only my modesty'] }));
    const run = await toCeiling(world, { implement });
    await run.reach('review_ceiling');
    const [{ agent, brief, resume }] = run.calls('adjudicate');
    expect([agent, resume]).toEqual(['judge', undefined]);
    for (const part of ['Round the totals to whole cents.', '+implement 1', 'Flaw 1 remains'])
      expect(brief).toContain(part);
    expect(brief).not.toMatch(/masterpiece|modesty/);
  });

  test('its clearance settles one lens and accepts its findings, and later lenses still run', async () => {
    const review = (call: AgentCall) => (call.lens === 'spec' ? call.objection() : call.approval());
    const run = await (await toCeiling(world, { review, adjudicate: clears }, { policy: 'full' })).reach('ready');
    expect(fields(run.reviews, 'lens', 'verdict')).toEqual(['spec changes_required', 'quality approve']);
    expect(run).toMatchObject({
      basis: 'cleared',
      findings: [{ status: 'accepted' }],
      clearances: [{ by: 'adjudicator:judge' }],
    });
  });

  test("its clearance does not stand in for an operator's required approval", async () => {
    const run = await toCeiling(world, { adjudicate: clears }, { approval: 'required' });
    expect((await run.reach('approval_required')).clearances).toHaveLength(1);
  });

  test('a head is adjudicated once, and a later head again', async () => {
    const rework = (call: AgentCall) =>
      call.nth === 1 ? { replies: [{ id: 'F-1', action: 'disputed' }] } : call.change();
    const run = await toCeiling(world, { rework }, { escalate: false });
    await run.reach('review_ceiling');
    await run.act('extend', { rounds: 1 });
    await run.call('review', 2);
    expect((await run.reach('review_ceiling')).adjudications).toHaveLength(1);
    await run.act('extend', { rounds: 1 });
    await run.call('review', 3);
    const { adjudications, head } = await run.reach('review_ceiling');
    expect(adjudications.map((ruling) => ruling.head === head)).toEqual([false, true]);
  });

  test.for<[string, Script['adjudicate']]>([
    ['names no head', () => ({ verdict: 'cleared', reasons: 'Fine.' })],
    ['edits the code', (call) => call.write('README.md', 'Mended').then(() => clears(call))],
    ['crashes after its answer', (call) => call.print(JSON.stringify(clears(call))).then(() => call.exit(1))],
    [
      'takes more than 40 turns',
      (call) => call.do(`yes '{"type":"usage","inputTokens":1,"outputTokens":1}' | head -41`).then(never),
    ],
  ])('one that %s clears nothing', async ([, adjudicate]) => {
    const run = await (await toCeiling(world, { adjudicate })).reach('review_ceiling');
    expect([run.adjudications.length, run.clearances]).toEqual([1, []]);
  });

  test('onRejection: close needs a rejection, not a failure', async () => {
    const run = await toCeiling(world, { adjudicate: () => 'Hard to say.' }, { onRejection: 'close' });
    expect(fields((await run.reach('review_ceiling')).adjudications, 'outcome')).toEqual(['failed']);
  });

  test('the ceiling offers a clearance, more rounds and a revision', async () => {
    const run = await toCeiling(world, {}, { adjudicate: false });
    const { actions, adjudications } = await run.reach('review_ceiling');
    expect(actions).toEqual(expect.arrayContaining(['clear', 'extend', 'revise', 'stop', 'reject']));
    expect([adjudications, run.calls('adjudicate')]).toEqual([[], []]);
  });

  describe.concurrent("an operator's clearance", () => {
    test('during a review ends the reviewer, and settles every lens', async () => {
      const run = await world.submit({}, { review: never });
      const reviewer = await run.call('review');
      await run.act('clear', { head: reviewer.head, reason: 'In a hurry' });
      expect(await run.reach('ready')).toMatchObject({ basis: 'cleared', reviews: [] });
      await until('the reviewer to end', () => !reviewer.alive);
      expect(run.calls('review')).toHaveLength(1);
    });

    test('needs a reason and the head', async () => {
      const run = await world.submit({ settings: { review: { approval: 'required' } } });
      const { head, base } = await run.reach('approval_required');
      expect((await run.attempt('clear', { head, reason: '  ' })).status).toBe(400);
      expect((await run.attempt('clear', { head: base, reason: 'The wrong one' })).status).toBe(409);
      expect((await run.get()).clearances).toEqual([]);
    });

    test('with checksOnly goes on to review, and does not cover the rework', async () => {
      const settings = { verify: ['false'], fixAttempts: 0, review: { policy: 'diff_only' as const } };
      const run = await world.submit(
        { settings },
        { review: (call) => (call.nth === 1 ? call.objection() : call.approval()) },
      );
      const waive = async () =>
        run.act('clear', { head: (await run.reach('checks_failing')).head, reason: 'Known', checksOnly: true });
      await waive();
      await run.call('rework');
      await waive();
      const { basis, reviews, verification } = await run.reach('ready');
      expect([basis, verification?.status, ...fields(reviews, 'verdict')]).toEqual([
        'cleared',
        'failed',
        'changes_required',
        'approve',
      ]);
    });
  });
});

describe.concurrent('when writer and objector must judge', () => {
  const world = sharedWorld({ adjudicators: ['senior'] });
  const eachForItself = (call: AgentCall) =>
    call.agent === 'junior' ? call.ruling('cleared') : call.ruling('rejected', 'Cents are still lost.');

  test('agreement clears', async () => {
    const run = await (await toCeiling(world, { adjudicate: clears })).reach('ready');
    expect(fields(run.adjudications, 'agent', 'outcome').sort()).toEqual(['junior cleared', 'senior cleared']);
  });

  test('a split under tieBreak: proceed clears, with the dissent attached', async () => {
    const run = await (await toCeiling(world, { adjudicate: eachForItself }, { tieBreak: 'proceed' })).reach('ready');
    expect(run.clearances).toMatchObject([{ dissent: expect.stringContaining('Cents are still lost.') }]);
  });

  test('a split under tieBreak: stop rejects, and keeps the branch', async () => {
    const run = await (await toCeiling(world, { adjudicate: eachForItself }, { tieBreak: 'stop' })).reach('rejected');
    expect(world.repo.git('rev-parse', run.branch)).toBe(run.head);
  });

  test("the writer's word alone is no split, even under tieBreak: proceed", async () => {
    const adjudicate = (call: AgentCall) => (call.agent === 'junior' ? clears(call) : 'Hard to say.');
    const run = await (await toCeiling(world, { adjudicate }, { tieBreak: 'proceed' })).reach('review_ceiling');
    expect(run.clearances).toEqual([]);
  });
});

describe.concurrent('an adjudicator that cannot run', () => {
  test('is waited for if it will be back', async ({ world }) => {
    await world.start();
    const resetAt = () => new Date(Date.now() + 3000).toISOString();
    const adjudicate = (call: AgentCall) =>
      call.nth === 1 ? call.fail({ class: 'quota', resetAt: resetAt() }) : clears(call);
    const run = await toCeiling(world, { adjudicate });
    await run.reach('ready');
    expect(fields(run.calls('adjudicate'), 'agent')).toEqual(['judge', 'judge']);
    expect(fields(await run.events('state_change'), 'reason')).toContain('provider_reset');
  });

  test('otherwise leaves the decision to the operator', async ({ world }) => {
    await world.start();
    const run = await toCeiling(world, { adjudicate: (call) => call.fail({ class: 'auth' }) });
    expect(fields((await run.reach('review_ceiling')).adjudications, 'outcome')).toEqual(['unavailable_model']);
  });
});
