// The parts of GitHub's replies that are read. States and the like are plain strings, because GitHub adds new values.

import { z } from 'zod';

const Sha = z.string().regex(/^[0-9a-f]{40,64}$/);
const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
/** Null once the account is deleted. */
const User = z.object({ login: z.string() }).nullish();

export const Repository = z.object({
  default_branch: z.string(),
  owner: z.object({ login: z.string() }),
  allow_merge_commit: z.boolean().optional(),
  allow_squash_merge: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
});

export const Pull = z.object({
  number: z.int(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullable(),
  body: Text,
  /** Until it is merged, a commit that GitHub made only to test the merge. */
  merge_commit_sha: Sha.nullish().catch(null),
  user: User,
  head: z.object({ ref: z.string(), sha: Sha }),
  base: z.object({ ref: z.string() }),
  draft: z.boolean().optional(),
  /** Null while GitHub works it out. Lists leave both of these out. */
  mergeable: z.boolean().nullish(),
  mergeable_state: Text,
});
export type Pull = z.infer<typeof Pull>;

export const Merge = z.object({ merged: z.boolean(), message: Text, sha: Sha.optional() });

export const AsyncMerge = z.object({
  status: z.string(),
  details: z.object({ message: Text, uuid: Text, sha: Sha.optional() }),
});
export type AsyncMerge = z.infer<typeof AsyncMerge>;

const QueuedPull = z.object({
  id: z.string(),
  state: z.string(),
  mergeQueueEntry: z.object({ headCommit: z.object({ oid: Sha }).nullable() }).nullable(),
});
export const QueuePlace = z
  .object({ data: z.object({ repository: z.object({ pullRequest: QueuedPull }) }) })
  .transform(({ data }) => data.repository.pullRequest);

export const GitHubReview = z.object({ id: z.int(), user: User, state: z.string(), body: Text });
export type GitHubReview = z.infer<typeof GitHubReview>;

export const ReviewComment = z.object({
  pull_request_review_id: z.int().nullable(),
  user: User,
  path: z.string(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
  body: Text,
});
export type ReviewComment = z.infer<typeof ReviewComment>;

export const Permission = z.object({ permission: z.string() });

export const Comment = z.object({ user: User, body: Text });

export const CheckRun = z.object({
  id: z.int(),
  name: z.string(),
  conclusion: z.string().nullable(),
  html_url: Text,
  app: z.object({ slug: Text }).nullish(),
  check_suite: z.object({ id: z.int() }).nullish(),
  output: z.object({ title: Text, summary: Text, text: Text, annotations_count: z.int() }),
});
export type CheckRun = z.infer<typeof CheckRun>;
export const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

const WorkflowRun = z.object({
  id: z.int(),
  name: Text,
  workflow_id: z.int(),
  check_suite_id: z.int().optional(),
  event: Text,
  conclusion: z.string().nullable(),
  html_url: Text,
});
export type WorkflowRun = z.infer<typeof WorkflowRun>;
export const WorkflowRuns = z
  .object({ workflow_runs: z.array(WorkflowRun) })
  .transform(({ workflow_runs }) => workflow_runs);

const Job = CheckRun.pick({ id: true, name: true, conclusion: true, html_url: true });
export const Jobs = z.object({ jobs: z.array(Job).default([]) }).transform(({ jobs }) => jobs);

const Workflow = z.object({ id: z.int(), name: z.string(), path: z.string(), state: z.string() });
export type Workflow = z.infer<typeof Workflow>;
export const Workflows = z.object({ workflows: z.array(Workflow).default([]) }).transform(({ workflows }) => workflows);

/** Each of these gives the names of the required checks. Most rules, and most branches, have none. */
export const ChecksOfRule = z
  .object({ parameters: z.object({ required_status_checks: z.array(z.object({ context: z.string() })) }) })
  .transform(({ parameters }) => parameters.required_status_checks.map(({ context }) => context))
  .catch([]);
const ChecksOfProtection = z
  .object({ protection: z.object({ required_status_checks: z.object({ contexts: z.array(z.string()) }) }) })
  .transform(({ protection }) => protection.required_status_checks.contexts)
  .catch([]);
/** An error page or half a reply, which arrives as text, must not pass for a branch that requires nothing. */
export const ChecksOfBranch = z
  .custom((reply) => typeof reply === 'object')
  .transform((branch) => ChecksOfProtection.parse(branch));

export const Annotation = z.object({ path: z.string(), start_line: z.int(), annotation_level: Text, message: Text });

export const GitHubStatus = z.object({ context: z.string(), state: z.string(), description: Text, target_url: Text });
export type GitHubStatus = z.infer<typeof GitHubStatus>;
export const GitHubStatuses = z.object({ statuses: z.array(GitHubStatus) }).transform(({ statuses }) => statuses);

export const Issue = z.object({
  number: z.int(),
  title: z.string(),
  body: Text,
  state: z.string(),
  pull_request: z.object({}).optional(),
});
export type Issue = z.infer<typeof Issue>;

export const Label = z.object({ name: z.string() });

const Time = z.iso.datetime({ offset: true });

export const IssueEvent = z.object({
  event: z.string(),
  actor: User,
  created_at: Time,
  label: z.object({ name: z.string() }).optional(),
});
export type IssueEvent = z.infer<typeof IssueEvent>;

const Edited = z.object({
  lastEditedAt: Time.nullable(),
  editor: User,
  userContentEdits: z.object({ nodes: z.array(z.object({ editedAt: Time, editor: User })) }),
});
export const IssueEdits = z
  .object({ data: z.object({ repository: z.object({ issue: Edited }) }) })
  .transform(({ data }) => data.repository.issue);
