import { z } from 'zod';
import { readRuling } from '../answers/ruling.ts';
import { adjudicatorBrief } from '../briefs/adjudicator.ts';
import { changeStartOf } from '../briefs/evidence.ts';
import { findingsInDispute, roundOf } from '../policy/rounds.ts';
import type { Duty } from './duty.ts';

export const judging: Duty = {
  stage: 'adjudicate',
  candidates: ({ world }) => Object.keys(world.roster.agents),
  tier: () => 'complex',
  maxTurns: 40,

  evidenceWanted: (run, step) => ({ diffFrom: changeStartOf(run, step), sinceFrom: null, houseRules: true }),
  brief: adjudicatorBrief,
  answerSchema: z.strictObject({
    reasons: z.string(),
    dismissed: z.array(z.string()),
    head: z.string(),
    verdict: z.enum(['cleared', 'rejected']),
  }),

  recordAnswer(c, { order, outdated }, answer) {
    const ruling = readRuling(answer, order.subject);
    if ('problem' in ruling) return ruling;
    // It cleared the head under rules or instructions that no longer hold.
    if (outdated && ruling.outcome === 'cleared') return null;
    const { lens, head } = roundOf(order);
    const dismissed = findingsInDispute(c.run, roundOf(order))
      .map(({ id }) => id)
      .filter((id) => !outdated && ruling.dismissed?.includes(id));
    c.emit({ type: 'adjudication', ...ruling, dismissed, head, lens, agent: order.agent });
    return null;
  },
  recordTampering(c, { order }) {
    c.emit({
      type: 'adjudication',
      outcome: 'stale_head',
      reasons: 'The checkout did not stay at this commit while it was judged, so the ruling was set aside.',
      head: order.subject,
      lens: roundOf(order).lens,
      agent: order.agent,
    });
    return null;
  },
  maxUnusableAnswers: () => 2,
  // A head is adjudicated once, so a second adjudicator is never asked.
  asksNextCandidate: false,
};
