import { DEFAULT_RUN_SETTINGS, NO_TELEMETRY } from '@countersign/shared';
import { expect, test } from 'vitest';
import { summaryOf } from '../views/summary.ts';
import { decide, submit } from './decide.ts';

const agent = (name) => ({ name, engine: 'command', family: name, account: name });
const roster = {
  agents: { junior: agent('junior'), senior: agent('senior') },
  tiers: { standard: ['junior'], complex: ['senior'] },
  adjudicators: [],
};
const WORLD = {
  now: 0,
  roster,
  health: {},
  busy: {},
  blockedBy: null,
  dailyLimit: null,
  dependencies: [],
  mergeQueue: [],
};
const WRITTEN = {
  kind: 'agent',
  durationMs: 1,
  exit: 'completed',
  answer: 'Done.',
  telemetry: { ...NO_TELEMETRY, costUsd: 0.5 },
  statusFile: null,
  commit: { status: 'committed', head: 'work', differsFromBase: true, changes: [], output: '' },
};

const finish = (run, result, world = WORLD) =>
  decide(run, { type: 'finish_step', id: run.steps.at(-1).id, result }, world);

function whileImplementing() {
  const request = { repo: '/repo', task: 'Build it.' };
  const submission = {
    id: 'run',
    request,
    mode: 'direct',
    base: 'base',
    after: [],
    settings: DEFAULT_RUN_SETTINGS,
    repositoryChecks: [],
    chosenLimits: [],
  };
  return finish(submit(submission, WORLD).run, {
    kind: 'prepare',
    durationMs: 1,
    base: 'base',
    head: 'base',
    failure: null,
  }).run;
}

test('a run stored at a stage that an upgrade removed waits for its live step, then goes on from its facts', () => {
  const stored = whileImplementing();
  const upgraded = decide(
    { ...stored, position: { ...stored.position, stage: 'retired' } },
    { type: 'look_again' },
    WORLD,
  ).run;
  expect(upgraded.steps).toEqual(stored.steps);

  const { run } = finish(upgraded, WRITTEN);
  expect(summaryOf(run)).toMatchObject({ state: 'running', head: 'work', usage: { usd: 0.5 } });
});

test('a flow that throws parks the run with its work and spend, and resume takes it on', () => {
  const broken = Object.defineProperty({ ...WORLD }, 'blockedBy', {
    get() {
      throw new Error('Out of order');
    },
  });
  const { run, fault } = finish(whileImplementing(), WRITTEN, broken);
  expect(fault.message).toBe('Out of order');
  expect(summaryOf(run)).toMatchObject({
    state: 'needs_operator',
    reason: 'internal_error',
    head: 'work',
    usage: { usd: 0.5 },
  });

  const resumed = decide(run, { type: 'act', request: { action: 'resume' }, by: 'operator', lookups: {} }, WORLD).run;
  expect(summaryOf(resumed).state).toBe('running');
});
