import { readRuling } from '../answers/ruling.ts';
import type { Duty } from './duty.ts';
import { sittingOf } from './reviewing.ts';

export const judging: Duty = {
  stage: 'adjudicate',
  answers: () => 2,
  // A head is adjudicated once: nobody shops for a second ruling.
  secondOpinions: false,
  tier: () => 'complex',
  candidates: ({ world }) => Object.keys(world.roster.agents),
  afterTampering(c, { order }) {
    const reasons = 'The worktree did not stay at this commit while it was judged, so the ruling was set aside.';
    c.emit({
      type: 'adjudication',
      outcome: 'stale_head',
      reasons,
      head: order.subject,
      lens: sittingOf(order).lens,
      agent: order.agent,
    });
    return null;
  },
  hear(c, { order }, answer) {
    const ruling = readRuling(answer, order.subject);
    if ('problem' in ruling) return ruling;
    c.emit({ type: 'adjudication', ...ruling, head: order.subject, lens: sittingOf(order).lens, agent: order.agent });
    return null;
  },
};
