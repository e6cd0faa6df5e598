import type { Roster, Tier } from '@countersign/shared';
import { question } from '../../decision/flow.ts';
import { isPlanning } from '../../model/pieces.ts';
import type { Question } from '../../model/position.ts';
import type { ReviewRecord, ReviewTarget, RunRecord } from '../../model/run.ts';
import type { World } from '../../model/world.ts';
import { failingFindings } from '../reproductions.ts';
import { lastRound, reviewsOf } from '../rounds.ts';
import { type Author, allowedReviewers, asAuthor, reviewerShortage } from './independence.ts';
import { contributorsTo, lastWriter, otherTier, tierOf, workingTier, writerOrder } from './writers.ts';

/** Who actually wrote what is under review; before anyone has, who will. */
export function authorOf(run: RunRecord, { roster }: World): Author & { tier: Tier | null } {
  const last = lastWriter(run);
  if (last) return last.order;
  const [first = ''] = writerOrder(run, roster);
  return { ...asAuthor(roster, first), tier: tierOf(roster, first, workingTier(run)) };
}

/** Everyone who may review what was last written, best first. A run's own list keeps its order. */
export function reviewersFor(run: RunRecord, world: World): string[] {
  const { selection, reviewers } = run.settings.review;
  const { agents, tiers } = world.roster;
  const author = authorOf(run, world);
  const allowed = allowedReviewers(run.settings, world.roster, author);
  if (reviewers.length > 0) return allowed;

  const rank = (name: string): number => {
    if (selection === 'capacity_first') return world.busy[name] ?? 0;
    return (agents[name]?.family === author.family) === (selection === 'prefer_same_family') ? 0 : 1;
  };
  const contributors = contributorsTo(isPlanning(run) ? 'plan' : 'code', run.steps);
  const hasWritten = (name: string): number => Number(contributors.includes(name));
  const ownTier = author.tier ?? (run.settings.writers.length > 0 ? 'standard' : run.work.tier);
  const others = [otherTier(ownTier), ownTier]
    .flatMap((tier) => tiers[tier].toSorted((a, b) => rank(a) - rank(b) || hasWritten(a) - hasWritten(b)))
    .filter((name) => name !== author.agent);
  return [...new Set([...others, author.agent])].filter((name) => allowed.includes(name));
}

/** Whether the reviewer, though not the last writer, had a hand in what it reviewed. */
export function wroteEarlier({ steps }: RunRecord, { agent, lens, selfReview, stepId }: ReviewRecord): boolean {
  const before = steps.slice(
    0,
    steps.findIndex(({ id }) => id === stepId),
  );
  return !selfReview && contributorsTo(lens === 'plan' ? 'plan' : 'code', before).includes(agent);
}

export function tooFewReviewers(run: RunRecord, world: World): Question | null {
  const shortage = reviewerShortage(run.settings, world.roster, authorOf(run, world));
  return shortage === null
    ? null
    : question('no_reviewer', `${shortage} Add an agent, or reconfigure how many review and who may.`);
}

/** Unless the machine names its adjudicators, a run's own reviewers take the place of the complex tier here too. */
function adjudicatorPool({ settings: { review } }: RunRecord, { adjudicators, agents, tiers }: Roster): string[] {
  if (adjudicators) return adjudicators;
  return review.reviewers.length > 0 ? review.reviewers.filter((name) => Object.hasOwn(agents, name)) : tiers.complex;
}

/** One entry for each ruling that is needed, listing who may give it: a neutral adjudicator, or else both sides. */
export function adjudicatorsFor(run: RunRecord, world: World, target: ReviewTarget): string[][] {
  const round = lastRound(run, target);
  const rejecters = (round ? reviewsOf(run, round) : [])
    .filter(({ verdict }) => verdict === 'changes_required')
    .map(({ agent }) => agent);
  const reproducers = failingFindings(run, target).flatMap(({ history }) => history[0]?.by ?? []);
  const objectors = [...new Set([...rejecters, ...reproducers])];
  const writer = authorOf(run, world).agent;
  const neutral = adjudicatorPool(run, world.roster).filter((name) => name !== writer && !objectors.includes(name));
  if (neutral.length > 0) return [neutral];
  const others = objectors.filter((name) => name !== writer);
  return others.length > 0 ? [[writer], others] : [[writer]];
}
