import type { Recorder } from '../decision/flow.ts';
import { currentPiece } from '../model/pieces.ts';
import type { Round } from '../model/run.ts';
import type { World } from '../model/world.ts';
import { isReady } from './health.ts';
import { asAuthor, tooFewReviewers } from './reviewers.ts';
import { lensesOf } from './rounds.ts';
import { lastWriter, workingTier } from './writers.ts';

const complexWriter = (world: World): string | undefined =>
  world.roster.tiers.complex.find((name) => isReady(world, name));

function obstacle({ run, world }: Recorder): string | null {
  const { standard, complex } = world.roster.tiers;
  if (complex.every((name) => name === standard[0])) return 'the complex tier has no agent of its own';
  const writer = complexWriter(world);
  if (writer === undefined) return 'no agent of the complex tier can run now';
  const unreviewable = lensesOf(run).length > 0 && tooFewReviewers(run, world, asAuthor(world, writer, 'complex'));
  return unreviewable ? `too few agents could review ${writer}` : null;
}

/** Moves a standard-tier run to the complex tier, or records why it cannot. True if it moved. */
export function escalate(c: Recorder, reason: string, rejection?: Round): boolean {
  if (!c.run.settings.review.escalate || workingTier(c.run) === 'complex') return false;
  const problem = obstacle(c);
  const change = {
    from: 'standard',
    to: 'complex',
    lens: rejection?.lens ?? null,
    round: rejection?.round ?? null,
    task: currentPiece(c.run)?.id ?? null,
    fromAgent: lastWriter(c.run)?.order.agent ?? null,
    toAgent: problem ? null : (complexWriter(c.world) ?? null),
  } as const;
  if (problem) c.emit({ type: 'escalation_unavailable', ...change, reason: `${reason}, but ${problem}` });
  else c.emit({ type: 'escalation', ...change, reason });
  return problem === null;
}
