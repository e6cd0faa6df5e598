import { createHash } from 'node:crypto';
import { applyLayer, DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import { describe, expect, test } from 'vitest';
import {
  APPROVAL,
  committed,
  ended,
  finish,
  PASSED,
  REJECTION,
  says,
  WORLD,
} from '../../../../../../test/support/decisions.ts';
import { plan, task } from '../../../../../../test/support/plans.ts';
import { decide, submit } from '../../decision/decide.ts';
import { evolveShared } from '../../model/streams.ts';
import { viewOf } from '../../views/run.ts';
import { checkChoice, passedOverWriters } from './named-agents.ts';

const NAMES = ['junior', 'spare', 'senior', 'cousin', 'judge'];
const agentsOf = (names) =>
  Object.fromEntries(
    names.map((name) => [
      name,
      { name, engine: 'command', family: name === 'cousin' ? 'junior' : name, account: name },
    ]),
  );
const worldWith = (roster = {}, rest = {}) => ({
  ...WORLD,
  roster: { ...WORLD.roster, agents: agentsOf(NAMES), ...roster },
  digest: (text) => createHash('sha1').update(text).digest('hex'),
  matches: (path) => path.endsWith('.test.js'),
  ...rest,
});
const world = worldWith();
const settingsOf = ({ review, ...layer }) =>
  applyLayer(DEFAULT_RUN_SETTINGS, { proof: 'off', ...layer, review: { policy: 'diff_only', ...review } });

function start(layer, within = world, mode = 'direct') {
  const request = { repo: '/repo', task: 'Build it.' };
  const submission = { id: 'run', request, mode, base: 'base', after: [], repositoryChecks: [], chosenLimits: [] };
  const { run } = submit({ ...submission, settings: settingsOf(layer) }, within);
  return finish(run, { kind: 'prepare', durationMs: 1, base: 'base', head: 'base', failure: null }, within);
}

const play = (run, results, within = world) => results.reduce((each, result) => finish(each, result, within), run);
const calls = (run) => run.steps.flatMap(({ order }) => (order.kind === 'agent' ? `${order.role} ${order.agent}` : []));
const writes = (head, path = 'a.js') =>
  ended({ answer: 'Done.', commit: { ...committed('committed', head), changes: [{ path, status: 'modified' }] } });
const rejects = (text) => says({ verdict: 'changes_required', findings: [{ severity: 'critical', text }] });
const rejected = (...heads) => heads.flatMap((head) => [writes(head), PASSED, rejects(`Wrong at ${head}.`)]);
const LOGGED_OUT = ended({ exit: 'auth', failure: null, resetAt: null, commit: committed('unchanged', 'base') });

function reconfigure(run, layer, within = world) {
  const lookups = { configuration: { settings: applyLayer(run.settings, layer) } };
  return decide(run, { type: 'act', request: { action: 'reconfigure' }, by: 'operator', lookups }, within).run;
}

describe('a run that names its agents', () => {
  test('calls them in order, whatever the tier, and falls back to nobody else', () => {
    const layer = { tier: 'complex', writers: ['judge', 'spare'], review: { reviewers: ['junior', 'senior'] } };
    expect(calls(play(start(layer), [LOGGED_OUT, writes('a'), PASSED]))).toEqual([
      'implement judge',
      'implement spare',
      'review junior',
    ]);
    const out = play(start({ writers: ['judge'] }), [LOGGED_OUT]);
    expect([calls(out), viewOf(out).reason]).toEqual([['implement judge'], 'providers_unavailable']);
  });

  test('escalates past the last writer, and is then reviewed by another', () => {
    const layer = { writers: ['senior', 'junior'], review: { reviewers: ['junior', 'senior'], rounds: 2 } };
    const run = play(start(layer), [
      ...rejected('a'),
      writes('b'),
      PASSED,
      says({ verdict: 'approve', resolved: ['F-1'] }),
    ]);
    expect(calls(run)).toEqual(['implement senior', 'review junior', 'rework junior', 'review senior']);
    expect(viewOf(run)).toMatchObject({
      state: 'ready',
      escalated: true,
      agentEscalated: true,
      reviews: [{ wroteEarlier: false }, { wroteEarlier: true, selfReview: false }],
    });
  });

  test('does not escalate to an agent outside its list, or to its only reviewer', () => {
    for (const writers of [['junior'], ['junior', 'senior']]) {
      const run = play(start({ writers, review: { reviewers: ['senior'], rounds: 2 } }), rejected('a'));
      expect([calls(run).at(-1), viewOf(run).escalated]).toEqual(['rework junior', false]);
    }
  });

  test('keeps its reviewer from writing', () => {
    const layer = { review: { reviewers: ['junior'] } };
    expect(calls(play(start(layer), [writes('a'), PASSED]))).toEqual(['implement senior', 'review junior']);
    expect(passedOverWriters(settingsOf(layer), world.roster)).toEqual([expect.stringMatching(/to junior.*is senior/)]);
    expect(passedOverWriters(settingsOf({ review: { reviewers: ['senior'] } }), world.roster)).toEqual([]);
  });

  test('waits for a busy agent, though its tier has another', () => {
    const agents = agentsOf(NAMES);
    agents.junior.concurrency = 1;
    const busy = worldWith(
      { agents, tiers: { standard: ['junior', 'spare'], complex: ['senior'] } },
      { busy: { junior: 1 } },
    );
    expect(calls(start({}, busy))).toEqual(['implement spare']);
    expect(viewOf(start({ writers: ['junior', 'spare'] }, busy))).toMatchObject({ state: 'queued', steps: [] });
  });

  test.for([
    [['judge'], 'adjudicate judge'],
    [null, 'adjudicate cousin'],
  ])('with the adjudicators %j has %s', ([adjudicators, call]) => {
    const within = worldWith({ adjudicators });
    const run = start({ review: { reviewers: ['spare', 'cousin'], rounds: 1 } }, within);
    expect(calls(play(run, [writes('a'), PASSED, REJECTION], within)).at(-1)).toBe(call);
  });

  test('passes over one that has left the settings, says so, and asks when none is left', () => {
    const within = worldWith({ agents: agentsOf(['junior', 'senior']) });
    const run = start({ writers: ['spare', 'junior'] }, within);
    expect([calls(run), run.warnings]).toEqual([['implement junior'], [expect.stringContaining('spare')]]);
    expect(viewOf(start({ writers: ['spare'] }, within))).toMatchObject({
      reason: 'providers_unavailable',
      detail: expect.stringContaining('no longer have such an agent'),
    });
    expect(viewOf(start({ review: { reviewers: ['spare'] } }, within))).toMatchObject({
      reason: 'no_reviewer',
      detail: expect.stringContaining('spare (no longer an agent)'),
    });
  });

  test.for([
    [{ writers: ['junior'], review: { reviewers: ['junior'] } }, /other than the writer, junior/],
    [{ writers: ['junior', 'spare'], review: { reviewers: ['junior'] } }, /other than the writer, junior/],
    [{ writers: ['junior'], review: { reviewers: ['cousin'], independence: 'family' } }, /writer's family/],
    [{ review: { reviewers: ['judge'], quorum: 2 } }, /needs 2 agents/],
    [{ writers: ['junior'], review: { quorum: 2 } }, /the tiers hold 1/],
  ])('is refused with %j', ([layer, cause]) => {
    expect(() => checkChoice(settingsOf(layer), world.roster)).toThrow(cause);
    const unreviewed = settingsOf({ ...layer, review: { ...layer.review, policy: 'off' } });
    expect(() => checkChoice(unreviewed, world.roster)).not.toThrow();
  });
});

describe('reconfiguring', () => {
  test('the writers undoes an escalation', () => {
    const layer = { writers: ['junior', 'spare'], review: { rounds: 2, adjudicate: false } };
    const held = play(start(layer), rejected('a', 'b'));
    const run = reconfigure(held, { writers: ['cousin', 'spare'], review: { rounds: 5 } });
    expect(calls(run).slice(-3)).toEqual(['rework spare', 'review senior', 'rework cousin']);
  });

  test('the reviewers has the head reviewed again, but not by its writer', () => {
    const ready = play(start({}), [writes('a'), PASSED, APPROVAL]);
    expect(calls(reconfigure(ready, { review: { reviewers: ['judge'] } })).at(-1)).toBe('review judge');
    expect(() => reconfigure(ready, { review: { reviewers: ['junior'] } })).toThrow(/other than the writer, junior/);
  });
});

test('among equal reviewers, one that has written nothing comes first', () => {
  const within = worldWith({ tiers: { standard: ['junior', 'spare'], complex: ['senior'] } });
  const run = play(start({ review: { rounds: 2 } }, within), [...rejected('a'), writes('b'), PASSED], within);
  expect(calls(run).slice(-2)).toEqual(['rework senior', 'review spare']);
});

describe('a planned task', () => {
  const RED = { ...PASSED, status: 'failed', checks: [{ command: 'test', status: 'failed', output: '' }] };
  function workers(layer, complexity, within = world) {
    const spec = says({ spec: 'Build it.', acceptance: [{ id: 'AC-1', text: 'Built' }] });
    const planned = [spec, says(plan(task(1, { complexity, acceptance: ['AC-1'] }))), APPROVAL];
    const written = [writes('red', 'a.test.js'), RED, writes('green'), PASSED, PASSED];
    return calls(play(start({ test: 'test', ...layer }, within, 'planned'), [...planned, ...written], within))
      .slice(1)
      .map((call) => call.split(' ')[1]);
  }

  // The plan, its review, the tests, the code and its review.
  test.for([
    [{}, 'low', ['senior', 'junior', 'senior', 'junior', 'senior']],
    [{}, 'high', ['senior', 'junior', 'senior', 'senior', 'junior']],
    [{ review: { reviewers: ['senior'] } }, 'low', ['junior', 'senior', 'junior', 'junior', 'senior']],
    [{ writers: ['judge'] }, 'low', ['judge', 'senior', 'judge', 'judge', 'senior']],
    [{ writers: ['judge', 'spare'] }, 'high', ['judge', 'senior', 'spare', 'judge', 'senior']],
  ])('with %j, of %s complexity, goes to %j', ([layer, complexity, agents]) => {
    expect(workers(layer, complexity)).toEqual(agents);
  });

  test('stays in the standard tier when the only agent there that can run wrote its tests', () => {
    const event = { type: 'agent_status', agent: 'spare', status: 'unavailable', until: null, cause: 'auth' };
    const shared = evolveShared(WORLD.shared, { stream: 'agent', key: 'spare', event });
    const within = worldWith({ tiers: { standard: ['junior', 'spare'], complex: ['senior'] } }, { shared });
    expect(workers({}, 'low', within).slice(2)).toEqual(['junior', 'junior', 'senior']);
  });
});
