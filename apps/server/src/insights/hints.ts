import { type Hint, type Insights, MIN_SAMPLE, type Pairing, type WaitCause } from '@countersign/shared';
import { formatCost, formatSpan, plural } from '@countersign/shared/wording';

export type Figures = Omit<Insights, 'repo' | 'from' | 'until' | 'repositories' | 'uncounted' | 'days' | 'hints'>;
type Rule = (figures: Figures) => Hint | null;

const MOST_HINTS = 5;
const HOUR_MS = 3_600_000;
/** For 90% confidence. */
const Z = 1.645;

/** Wilson's interval: the rates that could well have given this count. Too small a sample rules nothing out. */
function plausibleRate(hits: number, cases: number): { low: number; high: number } {
  if (cases < MIN_SAMPLE) return { low: 0, high: 1 };
  const rate = Math.min(1, hits / cases);
  const centre = rate + Z ** 2 / (2 * cases);
  const spread = Z * Math.sqrt((rate * (1 - rate)) / cases + Z ** 2 / (4 * cases ** 2));
  const scale = 1 + Z ** 2 / cases;
  return { low: (centre - spread) / scale, high: (centre + spread) / scale };
}

const cheaperPairing: Rule = ({ pairings }) => {
  const [usual] = pairings.filter(({ rank }) => rank !== null).sort((a, b) => b.runs - a.runs);
  // With another reviewer, the cheaper pairing might only be the more lenient one.
  const best = pairings.find(
    ({ rank, mode, reviewer }) => rank !== null && mode === usual?.mode && reviewer === usual.reviewer,
  );
  const usd = (pairing: Pairing): number => pairing.costPerReadyRun?.usd ?? 0;
  if (!usual?.costPerReadyRun || !best?.costPerReadyRun || usd(best) >= 0.75 * usd(usual)) return null;
  return {
    setting: 'tiers.standard',
    text: `Under the reviewer ${best.reviewer}, a ready run cost ${formatCost(best.costPerReadyRun)} when ${best.writer} wrote (${plural(best.runs, 'run')}) and ${formatCost(usual.costPerReadyRun)} when ${usual.writer} did (${plural(usual.runs, 'run')}). If their tasks were alike, let ${best.writer} write first.`,
  };
};

const idleRound: Rule = ({ rounds }) => {
  const isIdle = ({ round }: { round: number }): boolean => {
    const rest = rounds.filter((later) => later.round >= round);
    const passed = rest.reduce((total, later) => total + later.passed, 0);
    return round > 1 && plausibleRate(passed, rest[0]?.held ?? 0).high < 0.25;
  };
  const idle = rounds.find(isIdle);
  if (!idle) return null;
  return {
    setting: 'review.rounds',
    text: `Round ${idle.round} passed ${idle.passed} of ${idle.held} times. With a limit of ${idle.round - 1}, such runs reach a decision without paying for it.`,
  };
};

const frequentEscalation: Rule = ({ escalations, totals }) => {
  const escalated = escalations.reduce((total, { runs }) => total + runs, 0);
  if (plausibleRate(escalated, totals.runs).low < 1 / 3) return null;
  return {
    setting: 'tier',
    text: `${escalated} of ${totals.runs} runs were escalated after the standard tier had been paid. Start such tasks on the complex tier.`,
  };
};

const overruledAdjudicators: Rule = ({ adjudications }) => {
  const rulings = adjudications.filter(({ outcome }) => outcome === 'cleared' || outcome === 'rejected');
  const count = rulings.reduce((total, ruling) => total + ruling.count, 0);
  const overruled = rulings.reduce((total, ruling) => total + ruling.overruled, 0);
  if (plausibleRate(overruled, count).low < 1 / 3) return null;
  return {
    setting: 'adjudicators',
    text: `Operators overruled ${overruled} of ${count} rulings. Put another agent first.`,
  };
};

const lenientFamily: Rule = ({ families }) => {
  const [same, cross] = ['same', 'cross'].map((wanted) => families.find(({ relation }) => relation === wanted));
  if (!same || !cross) return null;
  const ofSame = plausibleRate(same.firstRoundApprovals, same.reviews);
  if (ofSame.low <= plausibleRate(cross.firstRoundApprovals, cross.reviews).high) return null;
  return {
    setting: 'review.independence',
    text: `Reviewers of the writer's own family approved ${same.firstRoundApprovals} of ${same.reviews} first commits, and others ${cross.firstRoundApprovals} of ${cross.reviews}. Set it to "family" to keep the former out.`,
  };
};

const failingChecks: Rule = ({ retries, totals }) => {
  const count = retries.find(({ category }) => category === 'checks_failed')?.count ?? 0;
  if (totals.runs < MIN_SAMPLE || count < totals.runs) return null;
  return {
    setting: 'instructions.writer',
    text: `Checks sent work back ${count} times in ${totals.runs} runs. Tell writers what they keep missing.`,
  };
};

const tightBudget: Rule = ({ waits, totals }) => {
  const wait = waits.find(({ cause }) => cause === 'budget');
  if (!wait || plausibleRate(wait.count, totals.runs).low < 0.1) return null;
  return {
    setting: 'budget',
    text: `A limit stopped work ${wait.count} times in ${totals.runs} runs, which then waited ${formatSpan(wait.ms)} for an operator. If you mostly extend it, raise it.`,
  };
};

/** A wait matters once it is an hour long, and this share of the working time. */
const longWait =
  (cause: WaitCause, share: number, setting: string, advice: string): Rule =>
  ({ waits, totals }) => {
    const ms = waits.find((wait) => wait.cause === cause)?.ms ?? 0;
    if (totals.runs < MIN_SAMPLE || ms < Math.max(HOUR_MS, share * totals.workingMs)) return null;
    return { setting, text: `Runs worked for ${formatSpan(totals.workingMs)} and waited ${formatSpan(ms)} ${advice}` };
  };

/** Hints about the quality of review come first, then those about money, then time. */
const RULES: Rule[] = [
  lenientFamily,
  overruledAdjudicators,
  cheaperPairing,
  frequentEscalation,
  idleRound,
  failingChecks,
  longWait('provider_reset', 0.1, 'tiers', 'for an agent to come back. Add one on another account to fall back on.'),
  tightBudget,
  longWait('daily_budget', 0.1, 'dailyUsd', "for the next day's budget. Raise it, unless that is what you want."),
  longWait('queued', 1, 'concurrency', 'in the queue. Raise it, if the machine and your quotas allow.'),
];

export const hintsFrom = (figures: Figures): Hint[] =>
  RULES.flatMap((rule) => rule(figures) ?? []).slice(0, MOST_HINTS);
