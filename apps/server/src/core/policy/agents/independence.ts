// Who may review whom. It follows from the settings alone, so it can be asked before a run exists.
import type { Roster, RunSettings } from '@countersign/shared';
import { formatList, plural } from '@countersign/shared/wording';

export interface Author {
  agent: string;
  family: string;
}

export const asAuthor = ({ agents }: Roster, agent: string): Author => ({
  agent,
  family: agents[agent]?.family ?? agent,
});

export const namesAgents = ({ writers, review }: RunSettings): boolean => writers.length + review.reviewers.length > 0;

/** Those of the run's reviewers, or else of the tiers, who are independent enough of the author. */
export function allowedReviewers({ review }: RunSettings, { agents, tiers }: Roster, author: Author): string[] {
  const pool = review.reviewers.length > 0 ? review.reviewers : [...tiers.standard, ...tiers.complex, author.agent];
  return [...new Set(pool)].filter((name) => {
    if (!Object.hasOwn(agents, name)) return false;
    if (review.independence === 'none') return true;
    return name !== author.agent && (review.independence === 'agent' || agents[name]?.family !== author.family);
  });
}

/** Says why the author's work could not get a full panel, if so. */
export function reviewerShortage(settings: RunSettings, roster: Roster, author: Author): string | null {
  const { policy, quorum, independence, reviewers } = settings.review;
  const found = allowedReviewers(settings, roster, author).length;
  if (policy === 'off' || found >= quorum) return null;
  const apart = {
    agent: ` other than the writer, ${author.agent}`,
    family: ` outside the writer's family, ${author.family}`,
    none: '',
  }[independence];
  const named = reviewers.map((name) => (Object.hasOwn(roster.agents, name) ? name : `${name} (no longer an agent)`));
  const supply = named.length > 0 ? `the run names only ${formatList(named)}` : `the tiers hold ${found}`;
  return `Review needs ${plural(quorum, 'agent')}${apart}, and ${supply}.`;
}

export const canBeReviewed = (settings: RunSettings, roster: Roster, writer: string): boolean =>
  reviewerShortage(settings, roster, asAuthor(roster, writer)) === null;

/**
 * A run that names its agents gives no work to one that it needs as a reviewer. If that would leave nobody, all stay,
 * and the review asks an operator.
 */
export function lessUnreviewable(settings: RunSettings, roster: Roster, writers: string[]): string[] {
  if (!namesAgents(settings)) return writers;
  const reviewable = writers.filter((name) => canBeReviewed(settings, roster, name));
  return reviewable.length > 0 ? reviewable : writers;
}
