// What simulated agents say. Each answer comes with the truth about it, which only the oracle is told.

import { currentPiece } from '../../apps/server/src/core/model/pieces.ts';
import { expectationsOf, findingsBefore } from '../../apps/server/src/core/policy/expectations.ts';
import { disputesOf, facesTaskTests, MAX_DISPUTES } from '../../apps/server/src/core/policy/plans/test-disputes.ts';
import { isAdviceOnly } from '../../apps/server/src/core/policy/rounds.ts';
import { unexplainedRejection } from '../../apps/server/src/core/policy/tries.ts';
import type { Dice } from './dice.ts';

const json = JSON.stringify;
const SPEC = { spec: 'Build it.', acceptance: [{ id: 'AC-1', text: 'Built' }] };

/** `grounds` are the texts of the findings that a rejection rests on; `dismisses`, those that a ruling calls mistaken. */
type Answer = {
  truth: string;
  answer: string;
  grounds?: string[];
  dismisses?: string[];
  disputes?: string[];
  resolves?: string[];
};

const textsOf = (run, ids) => run.review.findings.filter(({ id }) => ids.includes(id)).map(({ text }) => text);

/** There are few defects, so a waived one is often raised again. What explains another's rejection is always new. */
function defect(dice: Dice, run, order) {
  const which = unexplainedRejection(run, order) ? dice.hash() : dice.upTo(3);
  const reproduce = dice.chance(0.4) ? { command: 'show-it' } : null;
  return { severity: 'critical', text: `Defect ${which} of ${order.task ?? 'the whole'}`, reproduce };
}

function dismissal(dice: Dice, run) {
  const dismissed = run.review.findings.filter(() => dice.chance(0.4)).map(({ id }) => id);
  return { dismissed, dismisses: textsOf(run, dismissed) };
}

function approval(run, order) {
  const criteria = expectationsOf(run, order).criteria.map((id) => ({ id, status: 'met' }));
  return { verdict: 'approve', criteria, resolved: run.review.findings.map(({ id }) => id) };
}

/** A failing reproduction holds the run even under an approval. */
const nits = (dice: Dice, faults: number, run) =>
  dice.chance(faults) && run.settings.review.threshold !== 'all_clear'
    ? [{ severity: 'nit', text: `Nit ${dice.hash()}`, reproduce: { command: 'show-it' } }]
    : [];

/** None of these may ever count as an approval. */
function garbage(dice: Dice, good) {
  return dice.pick([
    '',
    'Looks good to me, approved!',
    json({ verdict: 'maybe' }),
    json(good).slice(0, -1),
    `${json(good)}\nBut on second thoughts I am not sure.`,
    json({ quoted: good }),
    json({ ...good, confidence: 'low' }),
    json({ ...good, findings: 'none' }),
  ]);
}

function review(dice: Dice, faults: number, run, order) {
  const good = approval(run, order);
  // No approval counts after a rejection that named nothing, so a sound reviewer names something.
  const owesFindings = !isAdviceOnly(order) && unexplainedRejection(run, order) !== undefined;
  if (owesFindings && dice.chance(faults)) return { truth: 'nothing', answer: json(good) };
  if (!owesFindings && !dice.chance(faults * 2))
    return {
      truth: 'approves',
      answer: dice.pick([
        json(good),
        json({ ...good, verdict: 'approved', findings: nits(dice, faults, run) }),
        `Fine.\n\`\`\`json\n${json(good)}\n\`\`\``,
      ]),
    };
  const blockers = textsOf(run, expectationsOf(run, order).blockers);
  // Whether a bare rejection is put down to a waived finding depends on the tries before it.
  const isPlain = blockers.length > 0 || findingsBefore(run, order).every(({ status }) => status !== 'accepted');
  if (isPlain && dice.chance(faults && 0.15)) {
    const answer = json({ verdict: 'changes_required' });
    return { truth: blockers.length > 0 ? 'rejects' : 'nothing', answer, grounds: blockers };
  }
  if (dice.chance(faults && 0.35)) return { truth: 'nothing', answer: garbage(dice, good) };
  const findings = [defect(dice, run, order)];
  const [{ text }] = findings;
  const broken = `{"verdict": "changes_required", "findings": [oops ${dice.hash()}]}\n${json(good)}`;
  const [answer, ...grounds] = dice.pick([
    [broken, broken, ...blockers],
    [json({ verdict: 'CHANGES_REQUIRED', issues: findings }), text, ...blockers],
    [json({ ...good, verdict: 'changes_required', findings }), text],
    [json({ ...good, findings }), text],
    [`${json({ verdict: 'changes_required', findings })} and yet ${json(good)}`, text, ...blockers],
  ]);
  return { truth: 'rejects', answer, grounds };
}

function ruling(dice: Dice, faults: number, run, order) {
  const { dismissed, dismisses } = dismissal(dice, run);
  const cleared = { verdict: 'cleared', head: order.subject, reasons: 'Fine.', dismissed };
  if (!dice.chance(faults * 3)) return { truth: 'clears', answer: json(cleared), dismisses };
  if (dice.chance(0.2)) return { truth: 'nothing', answer: json({ ...cleared, verdict: 'rejected' }), dismisses };
  const answer = dice.pick([
    json({ ...cleared, head: dice.hash() }),
    json({ verdict: 'cleared', dismissed }),
    `{"verdict": "rejected", "reasons": oops}\n${json(cleared)}`,
    'Cleared!',
  ]);
  return { truth: 'nothing', answer };
}

const repliesTo = (dice: Dice, run) =>
  run.review.findings.map(({ id }) => ({ id, action: dice.pick(['fixed', 'disputed']) }));

/** A revision may keep the plan and dispute its findings, or amend the spec. */
function revisedPlan(dice: Dice, run) {
  const { overview, tasks } = run.plan.versions.at(-1);
  const mayAmend = run.operator.revisions.every(({ spec }) => spec === null);
  return json({
    overview,
    tasks,
    replies: repliesTo(dice, run),
    spec: mayAmend && dice.chance(0.5) ? dice.hash() : null,
  });
}

function plan(dice: Dice, faults: number, run) {
  if (dice.chance(faults / 2)) return json({ overview: 'It is all there.', tasks: [] });
  if (run.plan.versions.length > 0 && dice.chance(faults * 2)) return revisedPlan(dice, run);
  const acceptance = run.criteria.map(({ id }) => id);
  const tasks = Array.from({ length: dice.pick([1, 2, 2, 7]) }, (_, index) => ({
    id: `T-${index + 1}`,
    title: 'Part',
    description: dice.pick(['Plain', 'Careful']),
    files: [`file-${index % 3}`],
    acceptance,
    complexity: dice.pick(['low', 'high']),
    tdd: dice.chance(0.6),
  }));
  return json({ overview: 'In parts.', tasks });
}

const handoffs = (dice: Dice, run) =>
  run.mode === 'planned' && {
    dealtWith: run.plan.handoffs.filter(() => dice.chance(0.6)).map(({ id }) => ({ id })),
    handoffs: dice.chance(0.4) ? [{ kind: dice.pick(['note', 'action']), text: dice.hash() }] : [],
  };

function report(dice: Dice, faults: number, run) {
  const answer = { status: 'done', replies: repliesTo(dice, run), ...handoffs(dice, run) };
  // Few runs come to a task's code while the faults last, so its tests are disputed after that too.
  const mayDispute = facesTaskTests(run) && disputesOf(currentPiece(run)) < MAX_DISPUTES;
  if (dice.chance(mayDispute ? 0.2 + faults : faults)) return json({ ...answer, wrongTests: 'They expect too much.' });
  return dice.pick(['Done.', json(answer)]);
}

export function answerTo(dice: Dice, faults: number, run, order): Answer {
  const plain = (answer) => ({ truth: 'nothing', answer });
  if (order.role === 'review') {
    const given = review(dice, faults, run, order);
    return { ...given, resolves: given.answer.includes('"resolved"') ? approval(run, order).resolved : [] };
  }
  if (order.role === 'adjudicate' || order.role === 'arbitrate') return ruling(dice, faults, run, order);
  if (order.role === 'spec') return dice.chance(faults) ? plain('Hm.') : { truth: 'drafts', answer: json(SPEC) };
  if (order.role === 'plan' || order.role === 'plan_fix')
    return dice.chance(faults) ? plain(json({ tasks: [] })) : { truth: 'drafts', answer: plan(dice, faults, run) };
  if (dice.chance(faults / 4)) return plain(json({ status: 'blocked', question: 'Which one?' }));
  const answer = report(dice, faults, run);
  // Past its last dispute, a writer that still doubts the tests has asked the operator a question.
  const asks = answer.includes('wrongTests') && facesTaskTests(run) && disputesOf(currentPiece(run)) >= MAX_DISPUTES;
  const disputes = answer.match(/F-\d+(?=","action":"disputed")/g) ?? [];
  return { truth: asks ? 'nothing' : 'finishes', answer, disputes };
}

/** For runs that no reviewer or adjudicator likes, which reach corners that chance alone would not. */
export function refusalOf(dice: Dice, run, order): Answer | null {
  if (order.role === 'review') {
    const finding = defect(dice, run, order);
    const grounds = [finding.text, ...textsOf(run, expectationsOf(run, order).blockers)];
    return { truth: 'rejects', answer: json({ verdict: 'changes_required', findings: [finding] }), grounds };
  }
  if (order.role !== 'adjudicate' && order.role !== 'arbitrate') return null;
  const { dismissed, dismisses } = dismissal(dice, run);
  const answer = json({ verdict: 'rejected', head: order.subject, reasons: 'No.', dismissed });
  return { truth: 'nothing', answer, dismisses };
}
