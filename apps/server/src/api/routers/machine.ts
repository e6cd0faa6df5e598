import { Diagnosis, Duration, Overview, PruneReport, SettingsView } from '@countersign/shared';
import { z } from 'zod';
import { once } from '../once.ts';
import { Nothing, Repeatable, route, router } from '../procedure.ts';

export const machine = router({
  overview: route('GET', '/machine', {
    role: 'viewer',
    summary: "Read the slots, the queue, today's spend and the agents",
    input: Nothing,
    output: Overview,
  }).query(({ ctx }) => ctx.plane.overview()),

  pauseIntake: route('POST', '/machine/intake', {
    role: 'operator',
    summary: 'Pause or resume all new work',
    input: Repeatable.extend({ paused: z.boolean() }),
    output: Overview,
  }).mutation((call) => {
    const { plane, caller } = call.ctx;
    return once(call, () => plane.pauseIntake(call.input.paused, caller.name));
  }),

  turnSandboxOff: route('POST', '/machine/sandbox/off', {
    role: 'admin',
    summary: 'Write `sandbox: off` to config.yaml, so that agents run unconfined',
    input: Repeatable.default({}),
    output: Overview,
  }).mutation((call) => once(call, () => call.ctx.plane.turnSandboxOff(call.ctx.caller.name))),

  repositories: route('GET', '/machine/repositories', {
    role: 'viewer',
    summary: 'List the repositories of recent runs, latest first',
    input: Nothing,
    output: z.object({ repositories: z.array(z.string()) }),
  }).query(({ ctx }) => ({ repositories: ctx.plane.repositories() })),

  settings: route('GET', '/machine/settings', {
    role: 'viewer',
    summary: 'Read the effective settings, and where each came from',
    input: z.strictObject({ repo: z.string().min(1).optional() }).default({}),
    output: SettingsView,
  }).query(({ ctx, input }) => ctx.host.settings(input.repo ?? null)),

  doctor: route('GET', '/machine/doctor', {
    role: 'viewer',
    summary: 'Check git, the agent CLIs, the settings and the sandbox',
    input: Nothing,
    output: z.object({ diagnoses: z.array(Diagnosis) }),
  }).query(async ({ ctx }) => ({ diagnoses: await ctx.host.diagnose() })),

  startDemo: route('POST', '/machine/demo', {
    role: 'operator',
    summary: 'Start the demo beside this server, unless it already runs',
    input: Repeatable.default({}),
    output: z.object({ signInUrl: z.string() }),
  }).mutation(async ({ ctx }) => ({ signInUrl: await ctx.host.startDemo() })),

  prune: route('POST', '/machine/prune', {
    role: 'admin',
    summary: 'Free the worktrees and transcripts of runs that have rested long enough',
    input: Repeatable.extend({
      worktrees: Duration.optional().describe('In place of `retention.worktrees`.'),
      transcripts: Duration.optional().describe('In place of `retention.transcripts`.'),
      dryRun: z.boolean().optional().describe('Only say what is due.'),
    }).default({}),
    output: PruneReport,
  }).mutation((call) => {
    const { requestId: _, dryRun = false, ...periods } = call.input;
    return once(call, () => call.ctx.plane.prune(periods, dryRun));
  }),

  shutdown: route('POST', '/machine/shutdown', {
    role: 'admin',
    summary: 'End the server',
    input: Repeatable.extend({
      endSteps: z.boolean().optional().describe('With false, live steps work on and the next server picks them up.'),
    }).default({}),
    output: z.object({ pid: z.int().describe('The process that is ending.') }),
  }).mutation((call) =>
    once(call, () => {
      call.ctx.host.shutDown({ endSteps: call.input.endSteps ?? true });
      return { pid: process.pid };
    }),
  ),
});
