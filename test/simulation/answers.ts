// What simulated agents say. Each answer comes with the truth about it, which only the oracle is told.

import { expectationsOf } from '../../apps/server/src/core/policy/expectations.ts';
import { isAdviceOnly } from '../../apps/server/src/core/policy/rounds.ts';
import { unexplainedRejection } from '../../apps/server/src/core/policy/tries.ts';
import type { Dice } from './dice.ts';

const json = JSON.stringify;
const SPEC = { spec: 'Build it.', acceptance: [{ id: 'AC-1', text: 'Built' }] };

function approval(run, order) {
  const criteria = expectationsOf(run, order).criteria.map((id) => ({ id, status: 'met' }));
  return { verdict: 'approve', criteria, resolved: run.review.findings.map(({ id }) => id) };
}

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
    return { truth: 'approves', answer: dice.pick([json(good), `Fine.\n\`\`\`json\n${json(good)}\n\`\`\``]) };
  if (dice.chance(faults && 0.15)) {
    const leavesBlockers = expectationsOf(run, order).blockers.length > 0;
    return { truth: leavesBlockers ? 'rejects' : 'nothing', answer: json({ verdict: 'changes_required' }) };
  }
  if (dice.chance(faults && 0.35)) return { truth: 'nothing', answer: garbage(dice, good) };
  const findings = [{ severity: 'critical', text: `Defect ${dice.upTo(4)}` }];
  const rejection = dice.pick([
    `{"verdict": "changes_required", "findings": [oops]}\n${json(good)}`,
    json({ verdict: 'CHANGES_REQUIRED', issues: findings }),
    json({ ...good, verdict: 'changes_required', findings }),
    json({ ...good, findings }),
    `${json({ verdict: 'changes_required', findings })} and yet ${json(good)}`,
  ]);
  return { truth: 'rejects', answer: rejection };
}

function ruling(dice: Dice, faults: number, order) {
  const cleared = { verdict: 'cleared', head: order.subject, reasons: 'Fine.' };
  if (!dice.chance(faults * 3)) return { truth: 'clears', answer: json(cleared) };
  const answer = dice.pick([
    json({ ...cleared, verdict: 'rejected' }),
    json({ ...cleared, head: dice.hash() }),
    json({ verdict: 'cleared' }),
    `{"verdict": "rejected", "reasons": oops}\n${json(cleared)}`,
    'Cleared!',
  ]);
  return { truth: 'nothing', answer };
}

function plan(dice: Dice, run) {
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

function report(dice: Dice, run) {
  const replies = run.review.findings.map(({ id }) => ({ id, action: dice.pick(['fixed', 'disputed']) }));
  return dice.pick(['Done.', json({ status: 'done', replies })]);
}

export function answerTo(dice: Dice, faults: number, run, order): { truth: string; answer: string } {
  const plain = (answer) => ({ truth: 'nothing', answer });
  if (order.role === 'review') return review(dice, faults, run, order);
  if (order.role === 'adjudicate' || order.role === 'arbitrate') return ruling(dice, faults, order);
  if (order.role === 'spec') return dice.chance(faults) ? plain('Hm.') : { truth: 'drafts', answer: json(SPEC) };
  if (order.role === 'plan' || order.role === 'plan_fix')
    return dice.chance(faults) ? plain(json({ tasks: [] })) : { truth: 'drafts', answer: plan(dice, run) };
  if (dice.chance(faults / 4)) return plain(json({ status: 'blocked', question: 'Which one?' }));
  return { truth: 'finishes', answer: report(dice, run) };
}

/** For runs that no reviewer or adjudicator likes, which reach corners that chance alone would not. */
export function refusalOf(dice: Dice, { role, subject }): { truth: string; answer: string } | null {
  const findings = [{ severity: 'critical', text: `Defect ${dice.upTo(4)}` }];
  if (role === 'review') return { truth: 'rejects', answer: json({ verdict: 'changes_required', findings }) };
  const judges = role === 'adjudicate' || role === 'arbitrate';
  return judges ? { truth: 'nothing', answer: json({ verdict: 'rejected', head: subject, reasons: 'No.' }) } : null;
}
