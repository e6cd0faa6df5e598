import { join } from 'node:path';
import {
  Diff,
  ExportedRun,
  FindingSource,
  Heartbeat,
  ListRequest,
  MergeQueue,
  RelatedRuns,
  RerunRequest,
  Run,
  RunFilter,
  RunFilterChoices,
  RunGroupPage,
  RunGroupsRequest,
  RunNeighbours,
  RunPage,
  StoredEvent,
  SubmitPreview,
  SubmitPreviewRequest,
  SubmitRequest,
  SubmittedRun,
  TranscriptPage,
  WorktreeView,
} from '@countersign/shared';
import { z } from 'zod';
import { diffForViewer } from '../../access/decrypted.ts';
import { maySeeSecrets } from '../../access/roles.ts';
import { subfolderOf } from '../../settings/subfolder.ts';
import { writeOnce } from '../once.ts';
import { Nothing, Repeatable, route, router } from '../procedure.ts';
import { actions, OfRun } from './actions.ts';

const OfStep = OfRun.extend({ step: z.string().min(1).describe('The id of an agent call or an operation.') });

export const runs = router({
  submit: route('POST', '/runs', {
    role: 'operator',
    mcp: true,
    summary: 'Submit a task',
    input: SubmitRequest,
    output: SubmittedRun,
  }).mutation(async ({ ctx: { plane, keyring, writes, caller }, input }) => {
    if (caller.role !== 'mcp') return plane.submit(input, caller.name);
    const repo = await plane.checkoutAt(input.repo);
    await writes.request(() => keyring.requireRepository(caller, repo));
    const folder = subfolderOf(repo, input.repo) ?? '.';
    return plane.submit({ ...input, repo: join(repo, folder), tightenOnly: true }, caller.name);
  }),

  previewSubmit: route('POST', '/runs/preview-submit', {
    role: 'operator',
    summary: 'Say what settings, budget and criteria a new run would get, without starting it',
    input: SubmitPreviewRequest,
    output: SubmitPreview,
  }).mutation(({ ctx, input }) => ctx.plane.previewSubmit(input)),

  list: route('GET', '/runs', {
    role: 'viewer',
    mcp: true,
    summary: 'List runs, newest first',
    input: ListRequest.default({}),
    output: RunPage,
  }).query(({ ctx, input }) => ctx.plane.runs(input)),

  groups: route('GET', '/run-groups', {
    role: 'viewer',
    summary: 'Search, count and page runs, grouped and ordered as in the dashboard',
    input: RunGroupsRequest.prefault({}),
    output: z.object({ groups: z.array(RunGroupPage) }),
  }).query(({ ctx, input }) => ({ groups: ctx.plane.runGroups(input, maySeeSecrets(ctx.caller)) })),

  filterChoices: route('GET', '/run-filters', {
    role: 'viewer',
    summary: 'List the repositories and batches that runs have',
    input: RunFilter.pick({ archived: true }).default({}),
    output: RunFilterChoices,
  }).query(({ ctx, input }) => ctx.plane.runFilterChoices(input.archived ?? false)),

  neighbours: route('GET', '/runs/{id}/neighbours', {
    role: 'viewer',
    summary: "Name the runs before and after a run in the dashboard's list",
    input: OfRun,
    output: RunNeighbours,
  }).query(({ ctx, input }) => ctx.plane.neighbours(input.id)),

  get: route('GET', '/runs/{id}', {
    role: 'viewer',
    mcp: true,
    summary: 'Read a run',
    input: OfRun,
    output: Run,
  }).query(({ ctx, input }) => ctx.plane.run(input.id)),

  related: route('GET', '/runs/{id}/related', {
    role: 'viewer',
    summary: 'List the runs that a run comes after, and those that come after it',
    input: OfRun,
    output: RelatedRuns,
  }).query(({ ctx, input }) => ctx.plane.related(input.id)),

  worktree: route('GET', '/runs/{id}/worktree', {
    role: 'viewer',
    summary: "Say where a run's worktree is, and how to resume its writer once the run is taken over",
    input: OfRun,
    output: WorktreeView,
  }).query(({ ctx, input }) => {
    const view = ctx.plane.worktree(input.id);
    // An agent's command may hold a key.
    return maySeeSecrets(ctx.caller) ? view : { ...view, resume: null };
  }),

  open: route('POST', '/runs/{id}/open', {
    role: 'operator',
    summary: "Keep a run's worktree for a person, and begin to restore it if it was freed",
    input: OfRun.extend(Repeatable.shape),
    output: WorktreeView,
  }).mutation((request) => writeOnce(request, () => request.ctx.plane.openWorktree(request.input.id))),

  mergeQueues: route('GET', '/merge-queues', {
    role: 'viewer',
    summary: "List each repository's merge queue, and the runs that have left it",
    input: Nothing,
    output: z.object({ queues: z.array(MergeQueue) }),
  }).query(({ ctx }) => ({ queues: ctx.plane.mergeQueues() })),

  heartbeats: route('GET', '/heartbeats', {
    role: 'viewer',
    summary: 'List the latest heartbeat of each live step',
    input: Nothing,
    output: z.object({ heartbeats: z.array(Heartbeat) }),
  }).query(({ ctx }) => ({ heartbeats: ctx.plane.heartbeats() })),

  request: route('GET', '/runs/{id}/request', {
    role: 'viewer',
    summary: 'Read what a rerun would ask for, to edit it',
    input: OfRun,
    output: RerunRequest,
  }).query(({ ctx, input }) => ctx.plane.rerunRequest(input.id)),

  events: route('GET', '/runs/{id}/events', {
    role: 'viewer',
    summary: "List a run's stored events, in order",
    input: OfRun,
    output: z.object({
      events: z.array(StoredEvent),
      stepSeqs: z.array(z.int()).describe("By a step's `place`: where among the events' `seq` it began."),
    }),
  }).query(({ ctx: { plane }, input }) => {
    const runId = plane.run(input.id).id;
    return { events: plane.events({ runId, limit: Number.MAX_SAFE_INTEGER }), stepSeqs: plane.stepSeqsOf(runId) };
  }),

  record: route('GET', '/runs/{id}/record', {
    role: 'viewer',
    summary: "Export a run's record",
    input: OfRun,
    output: ExportedRun,
  }).query(({ ctx, input }) => ctx.plane.run(input.id)),

  diff: route('GET', '/runs/{id}/diff', {
    role: 'viewer',
    summary: 'Compare two heads of a run, or one with its worktree',
    input: OfRun.extend({
      from: z.string().optional().describe('Unless given, the base.'),
      to: z
        .string()
        .optional()
        .describe('Unless given, the head. `worktree` adds the edits that are not yet committed.'),
    }),
    output: Diff,
  }).query(async ({ ctx, input }) => {
    const diff = await ctx.plane.diff(input.id, input.from, input.to);
    return maySeeSecrets(ctx.caller) ? diff : diffForViewer(diff);
  }),

  findingSources: route('GET', '/runs/{id}/finding-sources', {
    role: 'viewer',
    summary: 'Read the lines that the findings of a run name',
    input: OfRun,
    output: z.object({ sources: z.array(FindingSource) }),
  }).query(async ({ ctx, input }) => ({ sources: await ctx.plane.findingSources(input.id) })),

  transcript: route('GET', '/runs/{id}/transcript', {
    role: 'viewer',
    summary: "Read a page of a step's transcript",
    input: OfStep.extend({
      offset: z.int().default(0).describe('A negative one counts from the end.'),
      limit: z.int().min(1).max(5000).default(1000),
    }),
    output: TranscriptPage,
  }).query(({ ctx, input }) => ctx.plane.transcript(input.id, input.step, input.offset, input.limit)),

  brief: route('GET', '/runs/{id}/brief', {
    role: 'viewer',
    summary: 'Read what an agent was told',
    input: OfStep,
    output: z.object({ brief: z.string().nullable() }),
  }).query(async ({ ctx, input }) => ({ brief: await ctx.plane.brief(input.id, input.step) })),

  ...actions,
});
