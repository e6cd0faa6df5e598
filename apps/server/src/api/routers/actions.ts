import {
  ACTION_REQUESTS,
  Action,
  type ActionBody,
  ActionPreview,
  ActionReceipt,
  type ActionRequest,
} from '@countersign/shared';
import type { TRPCMutationProcedure } from '@trpc/server';
import { z } from 'zod';
import { parseInput } from '../http/parse.ts';
import { type Meta, Repeatable, route } from '../procedure.ts';

const MAX_PREVIEWS = 5000;

export const OfRun = z.strictObject({ id: z.string().min(1).describe("A run's id, or a unique prefix of it.") });

type ActionProcedure<A extends Action> = TRPCMutationProcedure<{
  input: z.input<typeof OfRun> & ActionBody<A>;
  output: ActionReceipt;
  meta: Meta;
}>;

function action<A extends Action>(name: A, summary: string, { mcp = false } = {}): ActionProcedure<A> {
  const input = OfRun.extend(ACTION_REQUESTS[name as Action].shape);
  const procedure = route('POST', `/runs/{id}/${name}`, {
    role: 'operator',
    mcp,
    summary,
    input,
    output: ActionReceipt,
  }).mutation(async ({ ctx: { plane, keyring, writes, caller }, input: { id, ...body } }) => {
    // An answer is an instruction to a writer, as a task is.
    if (name === 'answer' && caller.role === 'mcp')
      await writes.request(() => keyring.requireRepository(caller, plane.run(id).repo, 'answer runs of'));
    return plane.act(id, { action: name, ...body } as ActionRequest, caller.name);
  });
  // The schema pairs each action with its body, which the compiler cannot follow through the table.
  return procedure as unknown as ActionProcedure<A>;
}

const PlannedAction = z
  .looseObject({ ...OfRun.shape, action: Action })
  .describe("A run, an action, and the fields that the action's own route takes.");

const preview = route('POST', '/runs/preview', {
  role: 'operator',
  summary: 'Say what actions would do, one after the other, without doing them',
  input: Repeatable.extend({ actions: z.array(PlannedAction).min(1).max(MAX_PREVIEWS) }),
  output: z.object({ previews: z.array(ActionPreview) }),
}).mutation(async ({ ctx, input }) => {
  const planned = input.actions.map(({ id, action, ...body }) => ({
    run: id,
    request: { action, ...parseInput(ACTION_REQUESTS[action], body) } as ActionRequest,
  }));
  return { previews: await ctx.plane.preview(planned, ctx.caller.name) };
});

export const actions = {
  preview,
  stop: action('stop', "End the run's processes, keeping their work", { mcp: true }),
  extend: action('extend', 'Add to budgets, review rounds or fix attempts'),
  clear: action('clear', 'Let one head go on, on the record'),
  waive: action('waive', 'Accept some findings, on the record'),
  revise: action('revise', 'Send findings, an answer or amended criteria to a rework'),
  reject: action('reject', 'End the run as rejected, keeping its branch'),
  pause: action('pause', 'Withhold new steps'),
  resume: action('resume', 'Go on, or retry what the run is held by'),
  steer: action('steer', 'Send a message to the working agent'),
  reconfigure: action('reconfigure', 'Read the settings again and retry'),
  rerun: action('rerun', 'Start a new run from the same request, with any changes'),
  approvePlan: action('approve-plan', 'Approve one plan'),
  merge: action('merge', 'Merge a ready run into its base'),
  archive: action('archive', 'Hide a run at rest and free its worktree'),
  prioritize: action('prioritize', "Change a run's place in the queue"),
  answer: action('answer', "Answer a writer's question, and change nothing else", { mcp: true }),
  takeOver: action('take-over', 'Pause the run and take its worktree, to work in it by hand'),
  handBack: action('hand-back', 'Have what was left in the worktree committed, checked and reviewed'),
  followUp: action('follow-up', 'Start a new run that carries on from a merged or rejected one'),
};
