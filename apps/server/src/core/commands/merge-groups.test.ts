import { expect, test } from 'vitest';
import { APPROVAL, finish, WORLD, whileReviewing } from '../../../../../test/support/decisions.ts';
import { changesOf, decide } from '../decision/decide.ts';
import { groupWork } from '../jobs/group-work.ts';
import { liveSteps, statusOf } from '../model/status.ts';

/** Ready runs of one repository, which decide in turn as the scheduler would have them. */
function queueOf(size: number) {
  const ready = finish({ ...whileReviewing(), baseRef: 'main' }, APPROVAL);
  const ids = Array.from({ length: size }, (_, place) => `run-${place}`);
  const runs = new Map(ids.map((id) => [id, { ...ready, id, title: id }]));
  const world = { ...WORLD, mergeQueue: () => [...runs.values()], run: (id) => runs.get(id) };
  const send = (id, command) => {
    world.now += 1;
    for (const { run } of changesOf(decide(runs.get(id), command, world))) runs.set(run.id, run);
  };
  const live = () =>
    [...runs.values()]
      .flatMap((run) => liveSteps(run).map((step) => ({ run, step })))
      .find(({ step }) => step.order.kind !== 'sync');
  const end = (result) => {
    const { run, step } = live();
    send(run.id, { type: 'finish_step', id: step.id, result: { kind: step.order.kind, durationMs: 1, ...result } });
  };
  function join(id) {
    send(id, { type: 'act', request: { action: 'merge', head: 'work' }, by: 'operator', lookups: {} });
    const [scan] = liveSteps(runs.get(id));
    send(id, { type: 'finish_step', id: scan.id, result: { kind: 'scan', durationMs: 1, findings: [], files: [id] } });
  }
  const settle = () => ids.some((id) => live() || send(id, { type: 'look_again' }));
  const merged = () => ids.filter((id) => statusOf(runs.get(id)).state === 'merged');
  return { ids, world, live, end, join, settle, merged };
}

const passing = (members: string[]) => {
  const placed = members.map((id) => ({ id, head: 'work', commit: 'tip' }));
  return { status: 'passed', members, from: 'base', to: 'tip', placed, checks: [] };
};

/** Lands sixteen runs, the first of which is checked alone before the others arrive. Counts the passes of the checks. */
function passesOfSixteen(bad: string | null): number {
  const { ids, world, live, end, join, settle, merged } = queueOf(16);
  let passes = 0;
  for (const id of ids) join(id);
  while (settle() || live()) {
    const { run, step } = live();
    const work = groupWork(run, step.order, world);
    if (work.kind === 'land') {
      end({ status: 'landed' });
      continue;
    }
    const members = work.members.map(({ id }) => id);
    const fails = members.includes(bad);
    passes += fails && (work.rerunFailures || members.length === 1) ? 2 : 1;
    const follow = { tip: 'tip', commit: 'tip' };
    end(fails ? { status: 'checks_failed', members, checks: [], message: 'It fails.', follow } : passing(members));
  }
  expect(merged()).toEqual(ids.filter((id) => id !== bad));
  return passes;
}

test('sixteen runs cost three passes, and at most ten with a bad one, wherever it stands', () => {
  expect(passesOfSixteen(null)).toBe(3);
  expect(Math.max(...queueOf(16).ids.map(passesOfSixteen))).toBe(10);
});

test('a landing that was cut short is finished while all work is paused, but not during a shutdown', () => {
  const { ids, world, live, end, join, settle, merged } = queueOf(2);
  for (const id of ids) join(id);
  end(passing([ids[0]]));
  Object.assign(world, { blockedBy: 'All new work is paused.', shuttingDown: true });
  end({ kind: 'aborted', exit: 'lost', message: 'The runner died.' });
  expect(live()).toBeUndefined();
  world.shuttingDown = false;
  settle();
  end({ status: 'landed' });
  settle();
  expect([merged(), live()]).toEqual([[ids[0]], undefined]);
});
