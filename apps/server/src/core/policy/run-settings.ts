import {
  applyLayer,
  type RunSettings,
  type RunSettingsLayer,
  type SettingKey,
  type SettingValue,
  settingAt,
} from '@countersign/shared';
import { anyValue, isSubset, lower, moreReview, stricter, type Tightening, unchangeable } from './tightening.ts';

/** What a run has done, or is doing, under a setting. */
export type Affected = 'setup' | 'checks' | 'proof' | 'reviews' | 'delivery';

interface Descriptor<Value> {
  /** What is done again when a reconfigure changes the setting. */
  affects: Affected[];
  /** What a request with `tightenOnly` may change it to. */
  tightening: Tightening<Value>;
  /**
   * Its value in a run that was stored without it: whatever did as the release before the setting did. Unlike the
   * default, this never changes.
   */
  frozen: Value;
}

const runsCommands = unchangeable('it decides which commands run');

/** The type asks for every setting of the schema, so a new one does not compile until it is described here. */
const RUN_SETTINGS: { [Key in SettingKey]: Descriptor<SettingValue<Key>> } = {
  setup: { affects: ['setup', 'checks'], tightening: runsCommands, frozen: [] },
  verify: { affects: ['checks'], tightening: runsCommands, frozen: [] },
  test: { affects: ['checks'], tightening: runsCommands, frozen: null },
  env: {
    affects: ['setup', 'checks'],
    tightening: unchangeable('variables can change what the checks run'),
    frozen: {},
  },
  copy: { affects: ['setup', 'checks'], tightening: unchangeable('it hands untracked files to agents'), frozen: [] },
  testFiles: { affects: ['checks'], tightening: unchangeable('it decides which files the checks guard'), frozen: [] },
  proof: { affects: ['proof'], tightening: unchangeable('it decides how much is probed'), frozen: 'off' },
  checkBase: { affects: [], tightening: (asked) => (asked ? null : 'it skips the checks of the base'), frozen: true },
  verifyTimeout: { affects: ['checks'], tightening: lower, frozen: '20m' },
  protect: {
    affects: ['checks'],
    tightening: (asked, standing) => (isSubset(standing, asked) ? null : `it must keep ${standing.join(', ')}`),
    frozen: [],
  },
  tier: { affects: [], tightening: unchangeable('it decides which tier reviews'), frozen: 'standard' },
  writers: { affects: [], tightening: unchangeable('it chooses the writer, and with that who reviews'), frozen: [] },
  branchPrefix: {
    affects: [],
    tightening: unchangeable("a branch's name can start a deployment"),
    frozen: 'countersign/',
  },
  'commit.signOff': { affects: [], tightening: unchangeable('it certifies the work in your name'), frozen: false },
  fixAttempts: { affects: [], tightening: lower, frozen: 3 },
  baselineModel: { affects: [], tightening: anyValue, frozen: null },
  deliver: {
    affects: ['delivery'],
    tightening: (asked) => (asked === 'branch' ? null : 'it merges or publishes the work'),
    frozen: 'branch',
  },
  mergeUnattended: {
    affects: ['delivery'],
    tightening: (asked, standing) => (isSubset(asked, standing) ? null : 'it merges more without an operator'),
    frozen: [],
  },

  'review.policy': { affects: ['reviews'], tightening: moreReview, frozen: 'full' },
  'review.rounds': {
    affects: [],
    tightening: unchangeable('more rounds extend the run, and fewer hand it to an adjudicator sooner'),
    frozen: 3,
  },
  'review.threshold': {
    affects: ['reviews'],
    tightening: stricter('no_critical', 'no_important', 'all_clear'),
    frozen: 'no_important',
  },
  'review.quorum': {
    affects: ['reviews'],
    tightening: (asked, standing) => (asked > standing ? null : `it is below ${standing}`),
    frozen: 1,
  },
  'review.minConfidence': { affects: ['reviews'], tightening: stricter('low', 'medium', 'high'), frozen: 'medium' },
  'review.selection': {
    affects: ['reviews'],
    tightening: unchangeable('it chooses the reviewer'),
    frozen: 'prefer_different_family',
  },
  'review.reviewers': { affects: ['reviews'], tightening: unchangeable('it chooses the reviewer'), frozen: [] },
  'review.independence': { affects: ['reviews'], tightening: stricter('none', 'agent', 'family'), frozen: 'agent' },
  'review.escalate': {
    affects: [],
    tightening: unchangeable('it changes how a run reaches an adjudicator'),
    frozen: true,
  },
  'review.adjudicate': {
    affects: [],
    tightening: (asked) => (asked ? 'it lets an agent clear what an operator would decide' : null),
    frozen: true,
  },
  'review.tieBreak': { affects: [], tightening: stricter('proceed', 'ask', 'stop'), frozen: 'ask' },
  'review.onRejection': { affects: [], tightening: stricter('ask', 'close'), frozen: 'ask' },
  'review.approval': { affects: ['delivery'], tightening: stricter('auto', 'required'), frozen: 'auto' },

  'instructions.writer': {
    affects: [],
    tightening: (asked, standing) => (asked?.includes(standing ?? '') ? null : 'it drops the standing instructions'),
    frozen: null,
  },
  'instructions.reviewer': {
    affects: ['reviews'],
    tightening: unchangeable('it tells reviewers what to do'),
    frozen: null,
  },

  'plan.approval': { affects: [], tightening: stricter('auto', 'required'), frozen: 'auto' },
  'plan.attempts': { affects: [], tightening: lower, frozen: 3 },

  'merge.strategy': {
    affects: ['delivery'],
    tightening: unchangeable("it shapes the base branch's history"),
    frozen: 'merge',
  },
  'merge.groupSize': { affects: ['delivery'], tightening: lower, frozen: 1 },
  'merge.deleteBranch': { affects: [], tightening: unchangeable('it decides whether a branch is kept'), frozen: false },
  'merge.push': {
    affects: ['delivery'],
    tightening: unchangeable('it decides whether the base branch is published'),
    frozen: false,
  },

  'budget.usd': { affects: [], tightening: lower, frozen: null },
  'budget.tokens': { affects: [], tightening: lower, frozen: null },
  'budget.time': { affects: [], tightening: lower, frozen: null },
  'budget.calls': { affects: [], tightening: lower, frozen: null },
  'budget.turnsPerCall': { affects: [], tightening: lower, frozen: null },
  'budget.usdPerCall': { affects: [], tightening: lower, frozen: null },
  'budget.timePerCall': { affects: [], tightening: lower, frozen: null },
  'budget.idle': {
    affects: [],
    tightening: unchangeable('a shorter one passes over a reviewer that takes its time'),
    frozen: null,
  },
};

const KEYS = Object.keys(RUN_SETTINGS) as SettingKey[];

export const changedSettings = (before: RunSettings, after: RunSettings): SettingKey[] =>
  KEYS.filter((key) => JSON.stringify(settingAt(before, key)) !== JSON.stringify(settingAt(after, key)));

export const affectedBy = (keys: SettingKey[]): Affected[] => [
  ...new Set(keys.flatMap((key) => RUN_SETTINGS[key].affects)),
];

/** One phrase, led by its key, for each setting in `layer` that loosens `standing`. */
export function loosenings(standing: RunSettings, layer: RunSettingsLayer): string[] {
  // Variables are secret, so a right guess at one must be refused like a wrong one.
  const before = { ...standing, env: {} };
  const after = applyLayer(before, layer);
  const objection = <Key extends SettingKey>(key: Key): string | null =>
    RUN_SETTINGS[key].tightening(settingAt(after, key), settingAt(before, key), after);
  return changedSettings(before, after).flatMap((key) => {
    const why = objection(key);
    return why === null ? [] : `${key} (${why})`;
  });
}

const FROZEN = KEYS.reduce<Record<string, unknown>>((settings, key) => {
  const [group = key, name] = key.split('.');
  const { frozen } = RUN_SETTINGS[key];
  settings[group] = name === undefined ? frozen : { ...(settings[group] as object | undefined), [name]: frozen };
  return settings;
}, {}) as RunSettings;

/** Gives a stored run a value for each setting that did not exist when it was stored. */
export const withFrozenSettings = (stored: RunSettingsLayer): RunSettings => applyLayer(FROZEN, stored);
