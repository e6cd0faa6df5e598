import { z } from 'zod';
import { Duration } from './duration.ts';
import { INPUT_LIMITS } from './limits.ts';
import { Count, checkGlobs, Usd } from './settings/fields.ts';
import { RunSettingsLayer } from './settings/run.ts';
import { type Action, Mode, RunState } from './vocabulary.ts';

const { taskBytes, titleChars, messageChars, listEntries, entryChars } = INPUT_LIMITS;

const Words = z.string().refine((text) => text.trim() !== '', 'must not be empty');
const Message = Words.max(messageChars);
const Texts = z.array(Words.max(entryChars)).max(listEntries);
const isInsideRepository = (path: string): boolean => !path.startsWith('/') && !path.split('/').includes('..');
export const RequestId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe('A repeat with the same id changes nothing more.');

/** What is wrong with one field of a request. A form shows `problem` after the field's label. */
export interface FieldProblem {
  /** Such as `settings.budget.usd`. */
  field: string;
  problem: string;
}

export const BatchName = z
  .string()
  .trim()
  .regex(/^[\p{L}\p{N}][^\p{Cc}\p{Cf}\p{Zl}\p{Zp}]*$/u, 'must be one line that starts with a letter or a digit')
  .max(100);

export const ChecklistStep = z.strictObject({ title: Words, items: Texts });
export type ChecklistStep = z.infer<typeof ChecklistStep>;

export const SubmitRequest = z.strictObject({
  repo: Words.max(4096).describe("The path of a git repository on the server's machine."),
  task: Words.refine((text) => new TextEncoder().encode(text).length <= taskBytes, 'must be at most 1 MiB'),
  title: Words.max(titleChars).optional(),
  acceptance: Texts.optional().describe('Acceptance criteria, numbered AC-1 and up.'),
  outputs: Texts.superRefine(checkGlobs)
    .refine(
      (paths) => paths.every(isInsideRepository),
      'must be paths inside the repository, relative to its top folder',
    )
    .optional()
    .describe('Files that must exist at the head.'),
  scope: Texts.superRefine(checkGlobs).optional().describe('The paths that the work should stay within.'),
  after: Texts.optional().describe('Runs whose work this one starts from.'),
  base: Words.max(300).optional(),
  priority: z.int().optional().describe('A higher number gets a slot first. The default is 0.'),
  mode: Mode.optional(),
  steps: z.array(ChecklistStep).max(INPUT_LIMITS.steps).optional().describe('The steps of a checklist run.'),
  reviewLevel: z.int().min(0).max(3).optional().describe("1 has each step's list reviewed; 2 and 3 also its diff."),
  issue: Count.optional().describe('The issue on the forge that the task came from. Its pull request links to it.'),
  batch: BatchName.optional().describe('Gathers runs under a name. A task that it has already is not started again.'),
  batchKey: Words.max(2000)
    .optional()
    .describe('Names the task within its batch, so that it is known again after its text has been edited.'),
  settings: RunSettingsLayer.optional(),
  tightenOnly: z
    .boolean()
    .optional()
    .describe("Refuse `settings` that loosen the repository's, and another `base`. Always on for the role `mcp`."),
  requestId: RequestId,
});
export type SubmitRequest = z.infer<typeof SubmitRequest>;

export const SubmitPreviewRequest = SubmitRequest.pick({ repo: true, mode: true, requestId: true }).extend({
  task: z.string().max(taskBytes).optional().describe("Only a checklist's is read."),
  base: z.string().max(300).optional().describe('If empty, the current branch.'),
  rerunOf: Words.optional().describe('The run that it would be a rerun of, whose repository and settings then hold.'),
});
export type SubmitPreviewRequest = z.infer<typeof SubmitPreviewRequest>;

const RerunChanges = z.strictObject({
  task: SubmitRequest.shape.task.optional().describe('The task, in place of the old one.'),
  title: z.string().max(titleChars).optional().describe("Another title. If empty, the task's first line."),
  acceptance: Texts.optional().describe('Acceptance criteria, in place of the old ones.'),
  mode: Mode.optional().describe('Another mode: direct, planned or checklist.'),
  base: z.string().max(300).optional().describe('Another base. If empty, the current branch.'),
  after: Texts.optional().describe('Runs whose work it starts from, in place of the old ones.'),
  settings: RunSettingsLayer.optional().describe("Laid over the old request's."),
});
export type RerunChanges = z.infer<typeof RerunChanges>;

export const ListRequest = z.object({
  state: RunState.optional(),
  batch: BatchName.optional(),
  archived: z.boolean().optional().describe('List the archived runs in place of the others.'),
  limit: z.int().min(1).max(200).optional(),
  cursor: z.string().optional(),
});
export type ListRequest = z.infer<typeof ListRequest>;

export const DigestRequest = z.strictObject({
  batch: BatchName.optional().describe('Only the runs of this batch, since it began.'),
  since: Duration.optional().describe('Without a batch: how far back to look for what has ended. The default is 24h.'),
});
export type DigestRequest = z.infer<typeof DigestRequest>;

export const BatchLimitRequest = z.strictObject({
  batch: BatchName,
  usd: Usd.max(1_000_000).nullable().describe('The limit for all its runs together. Null lifts it.'),
  requestId: RequestId,
});

const Recorded = z.strictObject({
  reason: z.string().max(messageChars).optional().describe('Why, for the record.'),
  seen: Count.optional().describe(
    'The version of the run that you looked at. The action is refused if what it relies on has changed since.',
  ),
  requestId: RequestId,
});
const Head = z.string().min(1).describe('The full hash of the commit that you looked at.');

/** More than any run needs. An amount past this is a slip of the keyboard. */
const MOST_TO_ADD = 1_000_000;
const [AddedUsd, AddedCount] = [Usd.max(MOST_TO_ADD), Count.max(MOST_TO_ADD)];

export const Extension = z.strictObject({
  usd: AddedUsd.optional().describe('Dollars to add.'),
  tokens: Count.max(1e12).optional().describe('Tokens to add.'),
  time: Duration.optional().describe('Working time to add.'),
  calls: AddedCount.optional().describe('Agent calls to add.'),
  turnsPerCall: AddedCount.optional().describe('Turns to add to each call.'),
  usdPerCall: AddedUsd.optional().describe('Dollars to add to each call.'),
  timePerCall: Duration.optional().describe('Time to add to each call.'),
  idle: Duration.optional().describe('Silence to allow in addition.'),
  rounds: AddedCount.optional().describe('Review rounds to add.'),
  fixes: AddedCount.optional().describe('Fix attempts to add.'),
});
export type Extension = z.infer<typeof Extension>;
export type LimitKey = keyof Extension;

export const LineComment = z.strictObject({ file: Words, line: Count.optional(), text: Message });
export type LineComment = z.infer<typeof LineComment>;

/** The body of each operator action. The API, the command line and the dashboard all derive from this table. */
export const ACTION_REQUESTS = {
  stop: Recorded,
  extend: Recorded.extend(Extension.shape),
  clear: Recorded.extend({
    head: Head,
    reason: Message.describe('Why this commit may go on.'),
    despiteChecks: z.boolean().optional().describe('Clear it although its checks have not passed.'),
    checksOnly: z.boolean().optional().describe('Waive only the failing checks, and go on to review.'),
  }),
  waive: Recorded.extend({
    head: Head,
    findings: z.array(Words.max(40)).min(1).max(500).describe('The ids of the findings, such as F-2.'),
    reason: Message.describe('Why they need not be mended. Later reviewers and writers are told.'),
  }),
  revise: Recorded.extend({
    message: Message.describe("What to change, or the answer to the agent's question."),
    comments: z.array(LineComment).max(200).optional().describe('Comments on lines of the diff.'),
    acceptance: z
      .array(z.strictObject({ id: Words, text: Words.max(entryChars) }))
      .max(700)
      .optional()
      .describe('Acceptance criteria, each with its new text.'),
    spec: Words.max(taskBytes).optional().describe("The whole new text of a planned run's spec."),
  }),
  reject: Recorded,
  pause: Recorded,
  resume: Recorded,
  steer: Recorded.extend({ message: Message.describe('What to tell the working agent.') }),
  reconfigure: Recorded.extend({ settings: RunSettingsLayer.optional() }),
  rerun: Recorded.extend(RerunChanges.shape),
  'approve-plan': Recorded.extend({ hash: z.string().min(1).describe('The hash of the plan that you read.') }),
  merge: Recorded.extend({ head: Head }),
  archive: Recorded,
  prioritize: Recorded.extend({ priority: z.int().optional().describe('Unless given, ahead of every other run.') }),
  answer: Recorded.extend({ message: Message.describe("The answer to the writer's question.") }),
  'take-over': Recorded,
  'hand-back': Recorded.extend({
    finished: z.boolean().optional().describe('You have done the writing that was owed, so no writer goes on with it.'),
    message: Message.optional().describe('What the writer should do next, or the answer to its question.'),
  }),
  'follow-up': Recorded.extend({
    message: Message.describe('The task of the new run.'),
    title: SubmitRequest.shape.title.describe("Unless given, the message's first line."),
    base: SubmitRequest.shape.base.describe("Unless given, the earlier run's base branch."),
  }),
} as const satisfies Record<Action, z.ZodObject>;

export type ActionBody<A extends Action> = z.infer<(typeof ACTION_REQUESTS)[A]>;
export type ActionRequest = { [A in Action]: { action: A } & ActionBody<A> }[Action];
