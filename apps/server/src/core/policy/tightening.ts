// What a caller that must not weaken review may change: only what makes a run stricter or cheaper.

import { applyLayer, durationToMs, type RunSettings, type RunSettingsLayer } from '@countersign/shared';

/** Says why a changed value is refused, or null. */
type Rule<Value> = (asked: Value, standing: Value, settings: RunSettings) => string | null;
type Rules<Group> = { [Key in keyof Group]-?: Rule<Group[Key]> };

const free = (): null => null;
const fixed = (why: string) => (): string => why;
const runsCommands = fixed('it decides which commands run');

const stricter =
  <Value>(...weakestFirst: Value[]): Rule<Value> =>
  (asked, standing) =>
    weakestFirst.indexOf(asked) > weakestFirst.indexOf(standing) ? null : `it is weaker than ${standing}`;

function size(limit: number | string | null): number {
  return typeof limit === 'string' ? durationToMs(limit) : (limit ?? Number.POSITIVE_INFINITY);
}

const lower: Rule<number | string | null> = (asked, standing) =>
  size(asked) <= size(standing) ? null : `it is above the limit of ${standing}`;

const within = (part: string[], whole: string[]): boolean => part.every((item) => whole.includes(item));

const REVIEW: Rules<RunSettings['review']> = {
  policy(asked, standing, { deliver }) {
    if (standing !== 'off') return asked === 'full' ? null : `it drops a lens of ${standing}`;
    return deliver === 'merge' ? 'a reviewed run would be merged without an operator' : null;
  },
  rounds: fixed('more rounds extend the run, and fewer hand it to an adjudicator sooner'),
  threshold: stricter('no_critical', 'no_important', 'all_clear'),
  quorum: (asked, standing) => (asked > standing ? null : `it is below ${standing}`),
  minConfidence: stricter('low', 'medium', 'high'),
  selection: fixed('it chooses the reviewer'),
  independence: stricter('none', 'agent', 'family'),
  escalate: fixed('it changes how a run reaches an adjudicator'),
  adjudicate: (asked) => (asked ? 'it lets an agent clear what an operator would decide' : null),
  tieBreak: stricter('proceed', 'ask', 'stop'),
  onRejection: stricter('ask', 'close'),
  approval: stricter('auto', 'required'),
};

const INSTRUCTIONS: Rules<RunSettings['instructions']> = {
  writer: (asked, standing) => (asked?.includes(standing ?? '') ? null : 'it drops the standing instructions'),
  reviewer: fixed('it tells reviewers what to do'),
};

const PLAN: Rules<RunSettings['plan']> = { approval: stricter('auto', 'required'), attempts: lower };

const BUDGET: Rules<RunSettings['budget']> = {
  usd: lower,
  tokens: lower,
  time: lower,
  calls: lower,
  turnsPerCall: lower,
  usdPerCall: lower,
  idle: lower,
};

/** The types ask for a rule for every setting, so a new one cannot slip through. */
const TOP: Rules<Omit<RunSettings, 'review' | 'instructions' | 'plan' | 'budget'>> = {
  setup: runsCommands,
  verify: runsCommands,
  test: runsCommands,
  env: fixed('variables can change what the checks run'),
  copy: fixed('it hands untracked files to agents'),
  testFiles: fixed('it decides which files the checks guard'),
  checkBase: (asked) => (asked ? null : 'it skips the checks of the base'),
  verifyTimeout: lower,
  protect: (asked, standing) => (within(standing, asked) ? null : `it must keep ${standing.join(', ')}`),
  tier: free,
  fixAttempts: lower,
  baselineModel: free,
  deliver: (asked) => (asked === 'branch' ? null : 'it merges or publishes the work'),
  mergeUnattended: (asked, standing) => (within(asked, standing) ? null : 'it merges more without an operator'),
};

/** One phrase, led by its key, for each setting in `layer` that loosens `standing`. */
export function loosenings(standing: RunSettings, layer: RunSettingsLayer): string[] {
  const asked = applyLayer(standing, layer);
  // Variables are secret, so a right guess at one must be refused like a wrong one.
  const before = { ...standing, env: {} };
  const after = { ...asked, env: layer.env ?? {} };
  const check = <Group>(prefix: string, rules: Rules<Group>, of: (settings: RunSettings) => Group): string[] =>
    (Object.keys(rules) as (keyof Group & string)[]).flatMap((key) => {
      const [value, old] = [of(after)[key], of(before)[key]];
      const why = JSON.stringify(value) === JSON.stringify(old) ? null : rules[key](value, old, asked);
      return why === null ? [] : `${prefix}${key} (${why})`;
    });
  return [
    ...check('', TOP, (settings) => settings),
    ...check('review.', REVIEW, ({ review }) => review),
    ...check('instructions.', INSTRUCTIONS, ({ instructions }) => instructions),
    ...check('plan.', PLAN, ({ plan }) => plan),
    ...check('budget.', BUDGET, ({ budget }) => budget),
  ];
}
