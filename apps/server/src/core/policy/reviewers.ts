import type { Tier } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { question } from '../decision/flow.ts';
import type { Question } from '../model/position.ts';
import type { ReviewTarget, RunRecord } from '../model/run.ts';
import type { World } from '../model/world.ts';
import { failingFindings } from './reproductions.ts';
import { lastRound, reviewsOf } from './rounds.ts';
import { inTierOrder, lastWriter, otherTier, tierOf, workingTier } from './writers.ts';

export interface Author {
  agent: string;
  family: string;
  tier: Tier | null;
}

export function asAuthor({ roster }: World, agent: string, tier: Tier): Author {
  return { agent, family: roster.agents[agent]?.family ?? agent, tier: tierOf(roster, agent, tier) };
}

/** Who actually wrote what is under review; before anyone has, who will. */
export function authorOf(run: RunRecord, world: World): Author {
  return (
    lastWriter(run)?.order ?? asAuthor(world, inTierOrder(world.roster, workingTier(run))[0] ?? '', workingTier(run))
  );
}

/** Everyone who may review the author's work, best first. */
export function reviewersFor(run: RunRecord, world: World, author: Author): string[] {
  const { selection, independence } = run.settings.review;
  const { agents, tiers } = world.roster;
  const related = (name: string): boolean => agents[name]?.family === author.family;
  const rank = (name: string): number => {
    if (selection === 'capacity_first') return world.busy[name] ?? 0;
    return related(name) === (selection === 'prefer_same_family') ? 0 : 1;
  };
  const ownTier = author.tier ?? run.work.tier;
  const ordered = [otherTier(ownTier), ownTier].flatMap((tier) => tiers[tier].toSorted((a, b) => rank(a) - rank(b)));
  const others = [...new Set(ordered)].filter((name) => name !== author.agent);
  if (independence === 'family') return others.filter((name) => !related(name));
  return independence === 'none' && author.agent in agents ? [...others, author.agent] : others;
}

export function tooFewReviewers(run: RunRecord, world: World, author: Author): Question | null {
  const { quorum, independence } = run.settings.review;
  const found = reviewersFor(run, world, author).length;
  if (found >= quorum) return null;
  const apart = {
    agent: ` other than the writer, ${author.agent}`,
    family: ` outside the writer's family, ${author.family}`,
    none: '',
  }[independence];
  return question(
    'no_reviewer',
    `Review needs ${plural(quorum, 'agent')}${apart}, and the tiers hold ${found}. Add an agent, or reconfigure how many review and who may.`,
  );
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
  const neutral = world.roster.adjudicators.filter((name) => name !== writer && !objectors.includes(name));
  if (neutral.length > 0) return [neutral];
  const others = objectors.filter((name) => name !== writer);
  return others.length > 0 ? [[writer], others] : [[writer]];
}
