// The real dispatcher and store with many runs. Work is counted, not timed.
import { NO_TELEMETRY } from '@countersign/shared';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configurationOf } from '../../../../test/simulation/scenario.ts';
import { SimulatedServer } from '../../../../test/simulation/server.ts';
import { PASSED, WORLD, WRITTEN } from '../../../../test/support/decisions.ts';
import { decide } from '../core/decision/decide.ts';
import { liveSteps, statusOf } from '../core/model/status.ts';
import { INTAKE } from '../core/model/streams.ts';
import { agentRestored } from '../core/policy/agents/health.ts';
import { RunGroups } from '../core/scheduling/run-groups.ts';

vi.mock('../core/decision/decide.ts', { spy: true });

const PREPARED = { kind: 'prepare', durationMs: 1, base: 'base', head: 'base', failure: null };

function serverWith({ concurrency = 2, agents = {} } = {}) {
  const roster = { ...WORLD.roster, agents: { ...WORLD.roster.agents, ...agents } };
  const server = new SimulatedServer({ ...roster, concurrency, dailyUsd: null }, () => {});
  onTestFinished(() => server.close());
  let submitted = 0;
  const submit = (request = {}, count = 1) =>
    Array.from({ length: count }, () => {
      const id = `run-${++submitted}`;
      server.dispatcher.submit({
        ...configurationOf([{ verify: [], proof: 'off', review: { policy: 'off' } }]),
        ...{ id, title: id, branch: id, by: 'operator', mode: 'direct', after: [], repositoryChecks: [] },
        ...{ repo: '/shop', repoId: '/shop', base: 'base', baseRef: 'main' },
        request: { repo: '/shop', task: 'Build it.', ...request },
      });
      return id;
    });
  const finish = (id, ...results) => {
    for (const result of results)
      server.dispatcher.dispatch(id, { type: 'finish_step', id: liveSteps(server.runs.get(id))[0].id, result });
  };
  const command = (request) => ({ type: 'act', request, by: 'operator', lookups: {} });
  const act = (id, request) => server.dispatcher.dispatch(id, command(request));
  const pause = (paused) =>
    server.dispatcher.record({ stream: 'switch', key: INTAKE, event: { type: 'intake', paused, by: 'operator' } });
  const status = (id) => statusOf(server.runs.get(id));

  /** Decisions made, runs gone through, and runs replayed from the log. */
  function workOf(change: () => unknown) {
    const [list, load] = [vi.spyOn(RunGroups.prototype, 'list'), vi.spyOn(server.store, 'load')];
    vi.mocked(decide).mockClear();
    change();
    const listed = list.mock.results.reduce((sum, { value }) => sum + value.length, 0);
    const work = { decisions: vi.mocked(decide).mock.calls.length, listed, replayed: load.mock.calls.length };
    for (const spy of [list, load]) spy.mockRestore();
    return work;
  }
  return { server, submit, finish, command, act, pause, status, workOf };
}

test('a submission, a finished step and the limit of another batch cost the same however many runs are queued', () => {
  const { server, submit, finish, workOf } = serverWith();
  const limit = { stream: 'batch', key: 'other', event: { type: 'batch_limit', batch: 'other', usd: 1, by: 'me' } };
  const working = submit({}, 2);
  const [few, many] = working.map((id, place) => {
    submit({}, place === 0 ? 10 : 200);
    const { decisions } = workOf(() => server.dispatcher.record(limit));
    return { submission: workOf(submit), step: workOf(() => finish(id, PREPARED)), decisions };
  });
  expect(many).toEqual(few);
});

test('a slot that is freed costs the same however many runs are queued', () => {
  const { submit, finish, workOf } = serverWith();
  const [few, many] = submit({}, 2).map((id, place) => {
    submit({}, place === 0 ? 10 : 200);
    return workOf(() => finish(id, PREPARED, WRITTEN, PASSED));
  });
  expect(many).toEqual(few);
});

test('a pause and its end leave a long queue as it is, and are told to the runs that join it meanwhile', () => {
  const { server, submit, finish, pause, status } = serverWith({ concurrency: 1 });
  const [first, second] = submit({}, 150);
  const commit = vi.spyOn(server.store, 'commit');
  pause(true);
  finish(first, PREPARED);
  const [late] = submit();
  server.dispatcher.reconsider();
  expect([first, late].map((id) => status(id).detail)).toEqual(Array(2).fill('All new work is paused.'));
  expect(server.runs.working()).toEqual([]);
  pause(false);
  finish(first, WRITTEN, PASSED);
  expect([status(second).state, status(late).detail]).toEqual(['running', 'Waiting for a free slot.']);
  expect(commit.mock.calls.length).toBeLessThan(15);
});

test("a change in an agent's health has each run decide once, and look at no other that waits", () => {
  const { server, submit, workOf } = serverWith();
  submit({ scope: ['src/**'] }, 200);
  const { decisions, listed } = workOf(() => server.dispatcher.record(agentRestored('junior', 'me')));
  // A slot is free, so each is offered it too.
  expect(decisions).toBeLessThanOrEqual(2 * 200);
  expect(listed).toBeLessThan(15 * 200);
});

test('runs that wait for a scope are not all asked again when it passes to the next of them', () => {
  const { submit, finish, status, workOf } = serverWith();
  const [first, second, third] = submit({ scope: ['src/**'] }, 200);
  expect(workOf(() => submit({ scope: ['src/**'] })).decisions).toBeLessThanOrEqual(1);
  expect(workOf(() => finish(first, PREPARED, WRITTEN, PASSED)).decisions).toBeLessThan(30);
  expect([first, second].map((id) => status(id).state)).toEqual(['ready', 'running']);
  expect(status(third).detail).toContain(`overlaps that of "${second}"`);
});

test('runs that wait for a busy agent are not all asked again when it takes the next of them', () => {
  const { submit, finish, status, workOf } = serverWith({
    agents: { junior: { ...WORLD.roster.agents.junior, concurrency: 1 } },
    concurrency: 3,
  });
  const ids = Array.from({ length: 100 }, () => submit()[0]).map((id) => {
    finish(id, PREPARED);
    return id;
  });
  expect(workOf(() => finish(ids[0], WRITTEN, PASSED)).decisions).toBeLessThan(10);
  expect(ids.slice(0, 3).map((id) => status(id).state)).toEqual(['ready', 'running', 'queued']);
});

test('a long merge queue lands in order, and each change to it has only the runs near its front decide', () => {
  const { server, submit, finish, act, status, workOf } = serverWith();
  const scanned = (id) => ({ kind: 'scan', durationMs: 1, findings: [], files: [id] });
  const ids = Array.from({ length: 45 }, () => {
    const [id] = submit();
    finish(id, PREPARED, WRITTEN, PASSED);
    act(id, { action: 'merge', head: 'work' });
    finish(id, scanned(id));
    return id;
  });
  expect(status(ids[20]).detail).toBe('In the merge queue, behind 20 runs.');
  expect(status(ids[21]).detail).toBe('In the merge queue, behind more than 20 runs.');
  expect(workOf(() => act(ids[5], { action: 'stop' })).decisions).toBeLessThan(50);
  expect(status(ids[21]).detail).toBe('In the merge queue, behind 20 runs.');

  const landed = [];
  for (let [leader] = server.runs.working(); leader; [leader] = server.runs.working()) {
    const members = liveSteps(leader)[0].order.members.map(({ id }) => id);
    const placed = members.map((id) => ({ id, head: 'work', commit: 'tip' }));
    const checked = { durationMs: 1, members, from: 'base', to: 'tip', placed, checks: [] };
    finish(
      leader.id,
      { ...checked, kind: 'combine', status: 'passed' },
      { ...checked, kind: 'land', status: 'landed' },
    );
    landed.push(...members);
  }
  expect(landed).toEqual(ids.toSpliced(5, 1));
});

test("a batch's cost is summed once, and kept up to date", () => {
  const { server, submit, finish } = serverWith();
  const [id] = submit({ batch: 'night' });
  const summed = vi.spyOn(server.store.ledger, 'spentByBatch');
  server.machine.spentByBatch('night');
  finish(id, PREPARED, { ...WRITTEN, telemetry: { ...NO_TELEMETRY, costUsd: 2 } });
  expect(server.machine.spentByBatch('night')).toEqual({ usd: 2, assumedUsd: 0 });
  expect(summed).toHaveBeenCalledOnce();
});

test.for([
  ['never started', { kind: 'aborted', durationMs: 0, exit: 'interrupted', message: 'Cancelled.' }, false],
  ['reported no cost', { ...WRITTEN, telemetry: NO_TELEMETRY }, true],
])("after a call that %s, the day's running sum is what a restart finds", ([, result, lacksCost]) => {
  const { server, submit, finish } = serverWith();
  finish(submit()[0], PREPARED, result);
  const before = server.machine.today(Date.now());
  server.restart();
  expect([before, server.machine.today(Date.now())]).toMatchObject([{ lacksCost }, { lacksCost }]);
});

test('a long task that waits is not held, also after a restart, nor read again until its run moves', () => {
  const { server, submit, command, pause, workOf } = serverWith();
  const request = { task: 'Build it. '.repeat(50_000), acceptance: ['It works. '.repeat(500)] };
  pause(true);
  const ids = submit(request, 30);
  const held = () => Math.max(...server.runs.all().map((run) => JSON.stringify(run).length));
  expect(held()).toBeLessThan(5000);
  server.restart();
  expect(held()).toBeLessThan(5000);

  expect(workOf(() => server.dispatcher.record(agentRestored('junior', 'me'))).replayed).toBe(0);
  expect(workOf(() => server.dispatcher.trial().act(ids[0], command({ action: 'stop' }))).replayed).toBe(1);
  pause(false);
  expect(server.runs.working().map((run) => run.request)).toMatchObject([request, request]);
  expect(server.runs.get(ids[2])).toEqual(server.store.load(ids[2]));
});
