import { readPlan, readSpec } from '../answers/plan.ts';
import { currentPlan } from '../model/pieces.ts';
import { inTierOrder } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

const byTheComplexTier: Omit<Duty, 'stage' | 'hear'> = {
  answers: (run) => run.settings.plan.attempts,
  secondOpinions: false,
  tier: () => 'complex',
  candidates: ({ world }) => inTierOrder(world.roster, 'complex'),
};

export const specifying: Duty = {
  ...byTheComplexTier,
  stage: 'spec',
  hear(c, _, answer) {
    const read = readSpec(answer, c.run.criteria);
    if ('problem' in read) return read;
    c.emit({ type: 'spec_written', ...read });
    return null;
  },
};

export const planning: Duty = {
  ...byTheComplexTier,
  stage: 'plan',
  hear(c, _, answer) {
    const read = readPlan(answer, c.run.criteria);
    if ('problem' in read) return read;
    const hash = c.world.digest(JSON.stringify([c.run.spec, c.run.criteria, read]));
    const stalled = c.run.assignment?.cause === 'review' && hash === currentPlan(c.run)?.hash;
    c.emit({ type: 'plan_written', plan: { hash, ...read } });
    if (stalled) c.emit({ type: 'stall_noted', stall: 'stalled' });
    return null;
  },
};
