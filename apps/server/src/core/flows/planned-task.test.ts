import { createHash } from 'node:crypto';
import { applyLayer, DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import { commandFor } from '@countersign/shared/wording';
import { describe, expect, test } from 'vitest';
import { APPROVAL, committed, ended, PASSED, REJECTION, says, WORLD } from '../../../../../test/support/decisions.ts';
import { plan, task } from '../../../../../test/support/plans.ts';
import { readPlan, readRevision, readSpec } from '../answers/plan.ts';
import { readReport } from '../answers/report.ts';
import { decide, submit } from '../decision/decide.ts';
import { DUTIES } from '../duties/index.ts';
import { evolve } from '../evolve/evolve.ts';
import { RECORD_SECTIONS } from '../views/record-sections.ts';
import { viewOf } from '../views/run.ts';

const world = {
  ...WORLD,
  digest: (text) => createHash('sha1').update(text).digest('hex'),
  matches: (path) => path.endsWith('.test.js'),
};
const NO_EVIDENCE = { diff: null, since: null, houseRules: {}, incoming: [], isTestFile: () => false };
const FAILED = { ...PASSED, status: 'failed', checks: [{ command: 'test', status: 'failed', output: 'Expected 2' }] };
const SPEC = says({ spec: 'Build it.', acceptance: [{ id: 'AC-2', text: 'Fast' }] });

const open = (run) => run.steps.find(({ result }) => result === null);
const due = (run) => open(run)?.order.role ?? open(run)?.order.kind ?? viewOf(run).reason ?? viewOf(run).state;
const brief = (run) => DUTIES[open(run).order.role].brief(run, open(run), NO_EVIDENCE).text;
const notes = (run) => viewOf(run).plan.tasks[0].notes.map(({ kind }) => kind);
const act = (run, request) => decide(run, { type: 'act', request, by: 'operator', lookups: {} }, world).run;

/** Each result arrives at a stopped run with no position, so all that follows must come from the facts. */
function play(start, ...results) {
  return results.reduce((run, result) => {
    const dropped = evolve(run, [{ type: 'position_dropped', at: run.updatedAt }]);
    const command = { type: 'finish_step', id: open(run).id, result };
    if (result.kind === 'verify') return decide(run, command, world).run;
    const stopped = result.kind === 'prepare' ? dropped : act(dropped, { action: 'stop' });
    const finished = decide(stopped, command, world).run;
    return result.kind === 'prepare' ? finished : act(finished, { action: 'resume' });
  }, start);
}

const commitOf = (head, paths) => ({
  ...committed('committed', head),
  changes: paths.map((path) => ({ path, status: 'modified' })),
});
const writes = (head, paths, report = {}) => ended({ answer: JSON.stringify(report), commit: commitOf(head, paths) });
const undone = (head) => ({ kind: 'undo', durationMs: 1, head });
const restored = (head) => ({ kind: 'commit', durationMs: 1, commit: commitOf(head, ['a.js']) });

function whileSpecifying(layer = {}, guessesTest = false) {
  const submission = {
    id: 'run',
    request: { repo: '/repo', task: 'Build it.', acceptance: ['Built'] },
    mode: 'planned',
    base: 'base',
    after: [],
    settings: applyLayer(DEFAULT_RUN_SETTINGS, {
      test: 'test',
      proof: 'off',
      review: { policy: 'diff_only' },
      ...layer,
    }),
    repositoryChecks: [],
    chosenLimits: [],
    guessesTest,
  };
  return play(submit(submission, world).run, {
    kind: 'prepare',
    durationMs: 1,
    base: 'base',
    head: 'base',
    failure: null,
  });
}

const PLAN = plan(task(1, { acceptance: ['AC-1', 'AC-2'] }));
const whileReviewingPlan = (layer?) => play(whileSpecifying(layer), SPEC, says(PLAN));
const whileWritingTests = (layer?) => play(whileReviewingPlan(layer), says(PLAN_APPROVAL));
const whileImplementing = (layer?) => play(whileWritingTests(layer), writes('red', ['a.test.js']), FAILED);
const PLAN_APPROVAL = { verdict: 'approve', resolved: ['F-1'] };
const DISPUTE = { wrongTests: 'It expects 2.' };

describe("a task's tests", () => {
  test("are undone no further than a person's commit, unless that may be a lost step's own", () => {
    const untested = ended({ answer: '{}', commit: { ...commitOf('code', ['a.js']), personsHead: 'mine' } });
    const undoneTo = (run) => open(play(run, untested)).order.to;
    const lost = evolve(whileWritingTests(), [{ type: 'commit_ordered' }]);
    expect([undoneTo(whileWritingTests()), undoneTo(lost)]).toEqual(['mine', 'base']);
  });

  test('go back to their writer twice, then to the operator, whose revision unlocks them', () => {
    const dispute = (run, n) =>
      play(run, writes(`code${n}`, ['a.js'], DISPUTE), undone('red'), writes('red', []), FAILED, restored(`back${n}`));
    const asking = play(dispute(dispute(whileImplementing(), 1), 2), writes('code3', ['a.js'], DISPUTE));
    expect(viewOf(asking)).toMatchObject({
      reason: 'agent_blocked',
      evidence: expect.stringContaining('It expects 2.'),
    });
    const revising = act(asking, { action: 'revise', message: 'Correct the test.' });
    const run = play(revising, writes('both', ['a.js', 'a.test.js']), PASSED, PASSED);
    expect([due(run), notes(run).at(-1)]).toEqual(['review', 'tests_unlocked']);
    expect(brief(run)).toContain('has let its writers change its tests');
    const gates = RECORD_SECTIONS.find(({ title }) => title === "At the tasks' gates");
    expect(gates.lines(viewOf(run))[0]).toContain('disputed the tests: It expects 2');
  });

  test('that the last attempt changed stay changed if the operator says so', () => {
    const held = play(whileImplementing({ plan: { attempts: 1 } }), writes('both', ['a.js', 'a.test.js']));
    expect(due(held)).toBe('checks_failing');
    const revising = act(held, { action: 'revise', message: 'That change is right.' });
    expect(due(play(revising, writes('both', ['a.js', 'a.test.js']), PASSED, PASSED))).toBe('review');
  });

  describe('and what a person has handed back', () => {
    const handBack = (run, paths, finished = true) => {
      const taken = act(run, { action: 'take-over' });
      const ends = (run, result) => decide(run, { type: 'finish_step', id: open(run).id, result }, world).run;
      const paused = open(taken) ? ends(taken, { ...writes(run.head, []), exit: 'stopped' }) : taken;
      const left = { kind: 'commit', durationMs: 1, commit: commitOf('mine', paths) };
      return ends(act(paused, { action: 'hand-back', finished }), left);
    };

    test('are not undone for passing, nor with an attempt that came after', () => {
      const done = play(handBack(whileWritingTests(), ['a.js', 'a.test.js']), PASSED, PASSED);
      expect([due(done), done.head]).toEqual(['review', 'mine']);
      const untested = play(handBack(whileWritingTests(), ['a.md'], false), writes('code', ['a.md', 'a.js']));
      expect(open(untested).order).toEqual({ kind: 'undo', to: 'mine' });
    });

    test('go through the gate that had refused the task', () => {
      const held = play(whileImplementing({ plan: { attempts: 1 } }), writes('code', ['a.js']), FAILED);
      expect([due(held), due(handBack(held, ['a.js']))]).toEqual(['checks_failing', 'test']);
    });
  });

  test('that a rework disputes are looked at with the code in place', () => {
    const reworking = play(whileImplementing(), writes('code', ['a.js']), PASSED, PASSED, REJECTION);
    const run = play(reworking, writes('code', [], DISPUTE));
    expect([due(run), run.head]).toEqual(['write_tests', 'code']);
    const reviewing = play(run, writes('mended', ['a.test.js'], { summary: 'Now it is 3.' }), PASSED);
    expect(due(reviewing)).toBe('review');
    expect(brief(reviewing)).toMatch(/## Disputed tests.*It expects 2.*Now it is 3/s);
    const standing = play(run, writes('code', [], { summary: '2 is right.' }));
    expect(due(standing)).toBe('rework');
    expect(brief(standing)).toContain('2 is right.');
  });

  test("and attempts that build on earlier code do not word the run's commit message", () => {
    const red = play(whileWritingTests(), writes('red', ['a.test.js'], { commitMessage: 'Test it' }), FAILED);
    const nearly = play(red, writes('code', ['a.js'], { commitMessage: 'Build it' }), FAILED);
    const mended = play(nearly, writes('more', ['a.js'], { commitMessage: 'Mend a typo' }));
    expect([red, nearly, mended].map(({ work }) => work.messages.whole)).toEqual([null, 'Build it', 'Build it']);
  });

  test('that pass twice before any code send it to its review as already done', () => {
    const sentBack = play(whileWritingTests(), writes('green', ['a.test.js']), PASSED);
    expect([due(sentBack), sentBack.head]).toEqual(['write_tests', 'green']);
    const run = play(sentBack, writes('green', ['a.test.js']), PASSED, PASSED);
    expect([due(run), ...notes(run)]).toEqual(['review', 'tests_passed_early', 'already_done']);
    expect(brief(run)).toContain('taken as already done');
  });

  test('that pass because their writer wrote the code too are undone', () => {
    expect(due(play(whileWritingTests(), writes('green', ['a.test.js', 'a.js']), PASSED))).toBe('undo');
  });
});

test('a task has no gates under a detected test command that fails on the base', () => {
  const planning = play(whileSpecifying({ verify: ['make ci'] }, true), FAILED, SPEC);
  expect(brief(planning)).toContain('no test command');
  const implementing = play(planning, says(PLAN), says(PLAN_APPROVAL));
  expect([due(implementing), due(play(implementing, writes('code', ['a.js'])))]).toEqual(['implement', 'verify']);
});

test('a plan with no tasks asks, and is cleared or revised but not approved', () => {
  const empty = says({ overview: 'It exists.', tasks: [] });
  for (const run of [play(whileSpecifying(), SPEC, empty), play(whileReviewingPlan(), REJECTION, empty)]) {
    expect(viewOf(run)).toMatchObject({ reason: 'no_change', evidence: 'It exists.' });
    expect(viewOf(run).actions).not.toContain('approve-plan');
    expect(due(act(run, { action: 'revise', message: 'Look again.' }))).toBe('plan_fix');
    const cleared = act(run, { action: 'clear', head: 'base', reason: 'So it does.' });
    expect(due(cleared)).toBe('ready');
    expect(due(act(cleared, { action: 'revise', message: 'Add this.' }))).toBe('rework');
  }
});

describe('a revision of the plan', () => {
  test("may amend the spec, but not the operator's criteria, and the old hash then approves nothing", () => {
    const held = play(whileReviewingPlan({ plan: { approval: 'required' } }), APPROVAL);
    const amended = { ...plan(task(1)), spec: 'Build less.', acceptance: [{ id: 'AC-1', text: 'Half built' }] };
    const reviewing = play(act(held, { action: 'revise', message: 'Speed is no matter.' }), says(amended));
    expect(viewOf(reviewing)).toMatchObject({ spec: 'Build less.', acceptance: [{ id: 'AC-1', text: 'Built' }] });
    expect(brief(reviewing)).toMatch(/AC-2 was dropped. It read: Fast.*It first read:.*Build it/s);
    const run = play(reviewing, APPROVAL);
    expect(due(run)).toBe('plan_approval');
    expect(() => act(run, { action: 'approve-plan', hash: viewOf(held).plan.hash })).toThrow('Read that plan');
  });

  test('leaves alone a spec that the operator wrote', () => {
    const held = play(whileReviewingPlan({ plan: { approval: 'required' } }), APPROVAL);
    const run = play(act(held, { action: 'revise', message: 'So.', spec: 'Mine.' }), says({ ...PLAN, spec: 'Other.' }));
    expect([due(run), run.plan.spec]).toEqual(['plan_fix', 'Mine.']);
  });

  test("may dispute a finding, and is given the arbiters' reasons", () => {
    const replies = [{ id: 'F-1', action: 'disputed', note: 'Nothing is stored.' }];
    const reviewing = play(whileReviewingPlan(), REJECTION, says({ ...PLAN, replies }));
    expect(brief(reviewing)).toContain('Nothing is stored.');
    const judging = play(reviewing, REJECTION);
    const ruling = says({ verdict: 'rejected', head: open(judging).order.subject, reasons: 'The cache is stored.' });
    expect(brief(act(play(judging, ruling), { action: 'revise', message: 'Go on.' }))).toContain(
      'The cache is stored.',
    );
  });
});

test('a concern stays until a writer who was shown it leaves it out of its list', () => {
  const doubting = play(whileImplementing(), writes('one', ['a.js'], { concerns: ['Slow', 'Ugly'] }), FAILED);
  expect(brief(doubting)).toMatch(/Expected 2.*- Slow\n- Ugly/s);
  const silent = play(doubting, writes('two', ['a.js'], { summary: 'Done.' }), FAILED);
  expect(viewOf(silent).concerns).toEqual(['Slow', 'Ugly']);
  expect(viewOf(play(silent, writes('three', ['a.js'], { concerns: ['Ugly'] }))).concerns).toEqual(['Ugly']);
});

test("each brief's sample answer is taken by its own reader", () => {
  const sample = (run) => [...brief(run).matchAll(/^```json\n(.*?)\n```$/gms)].at(-1)[1];
  const planning = play(whileSpecifying(), SPEC);
  const revising = play(whileReviewingPlan(), REJECTION);
  const reworking = play(whileImplementing(), writes('code', ['a.js']), PASSED, PASSED, REJECTION);
  const replies = [{ id: 'F-1', action: 'fixed' }];
  expect(readSpec(sample(whileSpecifying()), [])).toMatchObject({ criteria: [{ id: 'AC-2' }] });
  for (const run of [planning, revising])
    expect(readPlan(sample(run), run.criteria)).toEqual({ ...JSON.parse(sample(planning)) });
  expect(readRevision(sample(revising), [])).toMatchObject({ spec: null, criteria: null, replies });
  expect(readReport(sample(reworking))).toMatchObject({ question: null, concerns: [], wrongTests: null, replies });
});

describe('what a task leaves for later', () => {
  const LEFT = { handoffs: [{ kind: 'note', text: 'Use `cents`.' }, 7, { kind: 'action', text: 'Drop the shim.' }] };
  const DONE = { dealtWith: [{ id: 'H-2', note: 'It is gone.' }, { id: 'H-9' }] };
  const MET = says({ verdict: 'approve', criteria: ['AC-1', 'AC-2'].map((id) => ({ id, status: 'met' })) });
  const does = (run, head, report?) => play(run, writes(head, ['a.js'], report), PASSED, MET);
  function inSecondTask(tdd = false) {
    const acceptance = ['AC-1', 'AC-2'];
    const tasks = [task(1, { acceptance, tdd: false }), task(2, { acceptance, tdd })];
    return does(play(whileSpecifying(), SPEC, says(plan(...tasks)), says(PLAN_APPROVAL)), 'one', LEFT);
  }
  const asking = () => play(does(inSecondTask(), 'two'), writes('three', ['a.js'], { summary: 'No time.' }));

  test('reaches later writers, and the claim to have dealt with it reaches reviewers', () => {
    const writing = inSecondTask();
    expect(brief(writing)).toMatch(/H-1 \(from T-1\): Use `cents`.*all now.*H-2 \(from T-1\): Drop the shim/s);
    const reviewing = play(writing, writes('two', ['a.js'], DONE), PASSED);
    for (const run of [reviewing, play(reviewing, MET)])
      expect(brief(run)).toContain('The writer of T-2 says that it is dealt with: It is gone.');
    expect(viewOf(play(reviewing, MET, MET))).toMatchObject({ state: 'ready', concerns: [] });
  });

  test('gets a writer of its own after the last task, and then goes to the operator', () => {
    const finishing = does(inSecondTask(), 'two');
    expect(brief(finishing)).toMatch(/^# Finish what was left for later.*Drop the shim/s);
    expect(due(does(finishing, 'three', DONE))).toBe('ready');
    expect(viewOf(asking())).toMatchObject({ reason: 'actions_open', evidence: '- H-2: Drop the shim.\n\nNo time.' });
  });

  test('is waived by an operator, which flags the run, or closed after a revision that changes nothing', () => {
    const clear = { action: 'clear', head: 'three', reason: 'Fine.', despiteChecks: true };
    expect(() => act(asking(), { action: 'resume' })).toThrow('needs a reason');
    expect(commandFor(viewOf(asking()), 'resume')).toContain('--reason');
    for (const run of [
      play(act(asking(), { action: 'resume', reason: 'Later.' }), PASSED, MET),
      act(asking(), clear),
    ]) {
      expect(due(run)).toBe('ready');
      expect(viewOf(run).flags).toContainEqual({ code: 'incomplete', text: expect.stringContaining('Drop the shim.') });
    }
    expect(due(does(act(asking(), { action: 'revise', message: 'It can stay.' }), 'three', DONE))).toBe('ready');
  });

  test('is open again when the attempt that dealt with it is undone', () => {
    const run = play(inSecondTask(true), writes('no tests', ['a.js'], DONE), undone('one'));
    expect([due(run), viewOf(run).plan.handoffs[1].outcome]).toEqual(['write_tests', null]);
  });

  test('loses the notes of an attempt that is undone, and keeps its actions', () => {
    const left = { handoffs: [{ kind: 'note', text: 'I added `round`.' }, 'Document it.'] };
    const run = play(inSecondTask(true), writes('no tests', ['a.js'], left), undone('one'));
    expect(brief(run)).not.toContain('I added');
    const { handoffs } = viewOf(play(run, writes('red', ['a.test.js'], { handoffs: ['More.'] }))).plan;
    expect(handoffs.map(({ id }) => id)).toEqual(['H-1', 'H-2', 'H-4', 'H-5']);
  });

  test('becomes a concern past the limit', () => {
    const run = play(inSecondTask(), writes('two', ['a.js'], { handoffs: [...'abcdefghijklmnopqrst'] }));
    expect([viewOf(run).plan.handoffs.length, viewOf(run).concerns]).toEqual([21, ['Still to be done: t']]);
  });
});
