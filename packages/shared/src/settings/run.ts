import { z } from 'zod';
import { Duration } from '../duration.ts';
import { isMapping } from '../mapping.ts';
import { HoldingFlagCode } from '../views/flags.ts';
import { Confidence, Tier } from '../vocabulary.ts';
import { AgentList, Count, checkGlobs, checkListLength, oneOrMany, TextList, Usd, Variables } from './fields.ts';

const Approval = z.enum(['auto', 'required']);

const Instructions = z.strictObject({
  writer: z.string().nullable().describe("Added to every writer's brief."),
  reviewer: z.string().nullable().describe("Added to every reviewer's house rules."),
});

const ReviewSettings = z.strictObject({
  policy: z.enum(['full', 'spec_only', 'diff_only', 'off']).describe('Which lenses review each head.'),
  rounds: Count.describe('How often a lens may ask for changes. The last time is the ceiling.'),
  threshold: z.enum(['no_critical', 'no_important', 'all_clear']).describe('Which findings block.'),
  quorum: Count.describe('Reviewers on each panel. All must approve.'),
  reviewers: AgentList.describe('The only agents that review, in order. Unless set, the tiers.'),
  minConfidence: Confidence.describe('An approval that states less goes to the next reviewer.'),
  selection: z
    .enum(['prefer_different_family', 'prefer_same_family', 'capacity_first'])
    .describe('The order of reviewers within a tier.'),
  independence: z
    .enum(['agent', 'family', 'none'])
    .describe('Who may not review: the last writer, its family, or nobody.'),
  escalate: z
    .boolean()
    .describe('Give the last rework and the last fix to the complex tier, or the next of `writers`.'),
  adjudicate: z.boolean().describe('Ask an adjudicator at the ceiling, before the operator.'),
  tieBreak: z.enum(['ask', 'proceed', 'stop']).describe('What follows when writer and objector judge and disagree.'),
  onRejection: z.enum(['ask', 'close']).describe('What follows when an adjudicator rejects.'),
  approval: Approval.describe("With `required`, an approved head also waits for an operator's clearance."),
});

const PlanSettings = z.strictObject({
  approval: Approval.describe('With `required`, a reviewed plan waits for an operator.'),
  attempts: Count.describe('Tries for a valid spec or plan, and for each gate of a task.'),
});

const CommitSettings = z.strictObject({
  signOff: z.boolean().describe('End each commit with `Signed-off-by` and your git identity.'),
});

/** What git refuses in a branch's name, and a start that a command would take for an option. */
const BAD_PREFIX = /[\s\p{Cc}~^:?*[\\]|\.\.|@\{|\/\/|^[-/]|(^|\/)\.|\.lock\/|^refs\//u;
const BranchPrefix = z
  .string()
  .max(100)
  .refine(
    (prefix) => !BAD_PREFIX.test(prefix),
    "A branch's name cannot start with this. Give a prefix such as feature/ instead",
  );

const MergeSettings = z.strictObject({
  strategy: z
    .enum(['merge', 'squash'])
    .describe("How a run lands: with its own commits, or as one commit in the writer's words."),
  groupSize: Count.describe('The most runs that the merge queue checks and lands together.'),
  push: z.boolean().describe("Land on top of the base's upstream, and push there before the run is merged."),
  deleteBranch: z.boolean().describe("Free a merged run's worktree at once, and delete its local branch."),
});

export const Budget = z.strictObject({
  usd: Usd.nullable().describe('Dollars for the whole run.'),
  tokens: Count.nullable().describe('Input and output tokens for the whole run.'),
  time: Duration.nullable().describe('Working time, without queues, waits and questions.'),
  calls: Count.nullable().describe('Agent calls in the run.'),
  turnsPerCall: Count.nullable().describe('Model turns in one agent call.'),
  usdPerCall: Usd.nullable().describe('Dollars for one agent call.'),
  timePerCall: Duration.nullable().describe('How long one agent call may take.'),
  idle: Duration.nullable().describe('How long an agent may be silent.'),
});
export type Budget = z.infer<typeof Budget>;

/** A run's settings once every layer is merged. */
export const RunSettings = z.strictObject({
  setup: TextList.describe(
    'Shell commands that make a new worktree or a clean checkout usable. Unless set, detected from the lock file.',
  ),
  verify: TextList.describe('Shell commands that must pass at every head. Unless set, detected.'),
  test: z
    .string()
    .min(1)
    .nullable()
    .describe('The command for the probes, and for red and green in planned runs. Unless set, detected.'),
  testFiles: TextList.describe('Globs that name test files.'),
  proof: z
    .union([z.enum(['auto', 'off']), Duration], { error: 'expected auto, off or a duration such as 10m' })
    .describe(
      "The time for each head's probes: `off`, a duration, or `auto` for six test runs, at least a minute, and enough for three hunks.",
    ),
  checkBase: z.boolean().describe("Run the repository's checks on the base before any agent is paid."),
  verifyTimeout: Duration.describe('The limit for each setup or check command.'),
  instructions: Instructions,
  env: Variables.describe('Variables for setup, checks, writers, and reviewers that have a shell.'),
  copy: TextList.describe(
    'Untracked files to copy into the worktree and clean checkouts, such as .env. They are never committed.',
  ),
  protect: TextList.describe('Globs that a run may not change.'),
  branchPrefix: BranchPrefix.describe("What the name of a run's branch starts with."),
  commit: CommitSettings,
  tier: Tier.describe('The tier that writes first, unless `writers` is set.'),
  writers: AgentList.describe('The only agents that plan and write, in order. Unless set, the tiers.'),
  fixAttempts: z.int().min(0).describe('Fixes in a row before failing checks go to the operator.'),
  review: ReviewSettings,
  plan: PlanSettings,
  budget: Budget,
  baselineModel: z.string().min(1).nullable().describe('The model whose prices savings are measured against.'),
  deliver: z.enum(['branch', 'merge', 'push', 'pull_request']).describe('What happens to a ready run.'),
  merge: MergeSettings,
  mergeUnattended: z
    .preprocess(oneOrMany, z.array(HoldingFlagCode))
    .describe('The flags despite which `deliver: merge` may land a run without an operator.'),
});
export type RunSettings = z.infer<typeof RunSettings>;

/** What one file or request may say: any of the run settings. */
export const RunSettingsLayer = RunSettings.extend({
  setup: RunSettings.shape.setup.superRefine(checkListLength),
  verify: RunSettings.shape.verify.superRefine(checkListLength),
  testFiles: RunSettings.shape.testFiles.superRefine(checkListLength).superRefine(checkGlobs),
  copy: RunSettings.shape.copy.superRefine(checkListLength).superRefine(checkGlobs),
  protect: RunSettings.shape.protect.superRefine(checkListLength).superRefine(checkGlobs),
  instructions: Instructions.partial(),
  review: ReviewSettings.partial(),
  plan: PlanSettings.partial(),
  commit: CommitSettings.partial(),
  merge: MergeSettings.partial(),
  budget: Budget.partial(),
}).partial();
export type RunSettingsLayer = z.infer<typeof RunSettingsLayer>;

export const DEFAULT_RUN_SETTINGS: RunSettings = {
  setup: [],
  verify: [],
  test: null,
  testFiles: [
    '**/*.test.*',
    '**/*.spec.*',
    '**/*_test.*',
    '**/*_spec.*',
    '**/test_*',
    '**/*Test.*',
    '**/*Tests.*',
    '**/test/**',
    '**/tests/**',
    '**/__tests__/**',
  ],
  proof: 'auto',
  checkBase: true,
  verifyTimeout: '20m',
  instructions: { writer: null, reviewer: null },
  env: {},
  copy: [],
  protect: [],
  branchPrefix: 'countersign/',
  commit: { signOff: false },
  tier: 'standard',
  writers: [],
  fixAttempts: 3,
  review: {
    policy: 'full',
    rounds: 3,
    threshold: 'no_important',
    quorum: 1,
    reviewers: [],
    minConfidence: 'medium',
    selection: 'prefer_different_family',
    independence: 'agent',
    escalate: true,
    adjudicate: true,
    tieBreak: 'ask',
    onRejection: 'ask',
    approval: 'auto',
  },
  plan: { approval: 'auto', attempts: 3 },
  budget: {
    usd: 25,
    tokens: null,
    time: '2h',
    calls: 60,
    turnsPerCall: 200,
    usdPerCall: null,
    timePerCall: null,
    idle: '20m',
  },
  baselineModel: null,
  deliver: 'branch',
  merge: { strategy: 'merge', groupSize: 8, push: false, deleteBranch: false },
  mergeUnattended: [],
};

/** Lays `layer` over `settings`, key by key. A list is replaced whole. */
export function applyLayer<Under extends RunSettingsLayer>(settings: Under, layer: RunSettingsLayer): Under {
  const merged = Object.entries(layer).map(([key, value]) => {
    const standing = settings[key as keyof RunSettings];
    return [key, isMapping(standing) ? { ...standing, ...(value as object | undefined) } : value];
  });
  return { ...settings, ...Object.fromEntries(merged) };
}

/** The names of a group's settings. A list, or a mapping with free keys such as `env`, is one setting and has none. */
type MembersOf<Value> = [Value] extends [Record<string, unknown>]
  ? string extends keyof Value
    ? never
    : keyof Value & string
  : never;

/** Such as `verify` or `review.quorum`. */
export type SettingKey = {
  [Key in keyof RunSettings]: [MembersOf<RunSettings[Key]>] extends [never]
    ? Key
    : `${Key}.${MembersOf<RunSettings[Key]>}`;
}[keyof RunSettings];

export type SettingValue<Key extends SettingKey> = Key extends `${infer Group extends keyof RunSettings}.${infer Name}`
  ? RunSettings[Group][Name & keyof RunSettings[Group]]
  : RunSettings[Key & keyof RunSettings];

export const settingAt = <Key extends SettingKey>(settings: RunSettings, key: Key): SettingValue<Key> =>
  key
    .split('.')
    .reduce<unknown>((within, name) => (within as Record<string, unknown>)[name], settings) as SettingValue<Key>;
