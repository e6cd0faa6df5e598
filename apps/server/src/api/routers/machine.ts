import { Diagnosis, Duration, Overview, PruneReport, SettingsView } from '@countersign/shared';
import { z } from 'zod';
import { maySeeSecrets } from '../../access/roles.ts';
import { diagnosisForViewer, settingsForViewer } from '../../access/secrecy.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { ControlPlane } from '../../runtime/control-plane.ts';
import { subfolderOf } from '../../settings/subfolder.ts';
import { once, writeOnce } from '../once.ts';
import { Nothing, Repeatable, route, router } from '../procedure.ts';

/** A run reads the settings from the top of its checkout down. A folder that is in none yet is read as it is. */
function topFolderOf(plane: ControlPlane, path: string): Promise<string> {
  return plane.checkoutAt(path).catch((error: unknown) => {
    if (error instanceof Refusal) return path;
    throw error;
  });
}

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
    return writeOnce(call, () => plane.pauseIntake(call.input.paused, caller.name));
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
  }).query(async ({ ctx, input }) => {
    const repo = input.repo ? await topFolderOf(ctx.plane, input.repo) : null;
    const folder = repo && input.repo && repo !== input.repo ? subfolderOf(repo, input.repo) : undefined;
    const view = await ctx.host.settings(repo, folder);
    return maySeeSecrets(ctx.caller) ? view : settingsForViewer(view);
  }),

  doctor: route('GET', '/machine/doctor', {
    role: 'viewer',
    summary: 'Check git, the agent CLIs, the settings and the sandbox',
    input: Nothing,
    output: z.object({ diagnoses: z.array(Diagnosis) }),
  }).query(async ({ ctx }) => {
    await ctx.plane.refreshSettings().catch((error: unknown) => {
      // The diagnosis says what is wrong with the settings.
      if (!(error instanceof Refusal)) throw error;
    });
    const diagnoses = await ctx.host.diagnose();
    return { diagnoses: maySeeSecrets(ctx.caller) ? diagnoses : diagnoses.map(diagnosisForViewer) };
  }),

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
    const { plane, caller } = call.ctx;
    return once(call, async () => {
      const report = await plane.prune(periods, dryRun);
      if (!dryRun) plane.recordAction('prune', caller.name);
      return report;
    });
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
      call.ctx.plane.recordAction('shutdown', call.ctx.caller.name);
      return { pid: process.pid };
    }),
  ),
});
