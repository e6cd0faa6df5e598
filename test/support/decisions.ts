// Takes one run through the core alone: no store, runner or clock.
import { applyLayer, DEFAULT_RUN_SETTINGS, NO_TELEMETRY } from '@countersign/shared';
import { expect } from 'vitest';
import { decide, submit } from '../../apps/server/src/core/decision/decide.ts';
import { NO_SHARED_FACTS } from '../../apps/server/src/core/model/streams.ts';

const agent = (name) => [name, { name, engine: 'command', family: name, account: name }];
export const WORLD = {
  now: 0,
  roster: {
    agents: Object.fromEntries(['junior', 'senior', 'judge'].map(agent)),
    tiers: { standard: ['junior'], complex: ['senior'] },
    adjudicators: ['judge'],
  },
  shared: NO_SHARED_FACTS,
  busy: {},
  blockedBy: null,
  shuttingDown: false,
  dailyLimit: null,
  batchLimit: null,
  mergeQueue: () => [],
  openPullRequests: () => [],
  run: () => expect.unreachable('The run comes after no other.'),
};
export const ended = (fields) => ({
  kind: 'agent',
  durationMs: 1,
  exit: 'completed',
  telemetry: NO_TELEMETRY,
  statusFile: null,
  commit: null,
  ...fields,
});
export const committed = (status, head) => ({
  status,
  head,
  differsFromBase: head !== 'base',
  changes: [],
  output: '',
});
export const WRITTEN = ended({
  answer: 'Done.',
  telemetry: { ...NO_TELEMETRY, costUsd: 0.5 },
  commit: committed('committed', 'work'),
});
export const CRASHED = ended({ exit: 'crashed', commit: committed('unchanged', 'base') });
export const PASSED = { kind: 'verify', durationMs: 1, status: 'passed', checks: [] };
export const says = (answer) => ended({ answer: JSON.stringify(answer) });
export const APPROVAL = says({ verdict: 'approve' });
export const REJECTION = says({
  verdict: 'changes_required',
  findings: [{ severity: 'critical', text: 'It loses data.' }],
});

export const finish = (run, result, world = WORLD) =>
  decide(run, { type: 'finish_step', id: run.steps.find((step) => step.result === null).id, result }, world).run;
export const act = (run, request, lookups = {}) =>
  decide(run, { type: 'act', request, by: 'operator', lookups }, WORLD).run;
export const reconfigure = (run, layer) =>
  act(run, { action: 'reconfigure' }, { configuration: { settings: applyLayer(run.settings, layer) } });
export const trail = (run) => run.steps.map(({ order }) => order.role ?? order.kind).slice(1);

export function whileImplementing(review = {}, request = {}) {
  const submission = {
    id: 'run',
    request: { repo: '/repo', task: 'Build it.', ...request },
    mode: 'direct',
    base: 'base',
    after: [],
    settings: applyLayer(DEFAULT_RUN_SETTINGS, { review: { policy: 'diff_only', ...review } }),
    repositoryChecks: [],
    chosenLimits: [],
  };
  const prepared = { kind: 'prepare', durationMs: 1, base: 'base', head: 'base', failure: null };
  return finish(submit(submission, WORLD).run, prepared);
}

export const whileReviewing = (review?, request?) =>
  finish(finish(whileImplementing(review, request), WRITTEN), PASSED);
