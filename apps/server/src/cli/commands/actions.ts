import { Action, type ActionPreview } from '@countersign/shared';
import { type Command, Option } from 'commander';
import { Refusal } from '../../core/model/refusal.ts';
import { addFlags, bodyOf, type Flags } from '../action-flags.ts';
import { type AddCommand, type Cli, UsageError } from '../context.ts';
import { mergeSeveral } from '../merge-several.ts';
import { completeHash, RUN_ARGUMENT } from '../options.ts';
import { actOnBatch, sendAction } from '../several-runs.ts';
import { printPlan } from '../text/plan.ts';
import { printEffect, printStatus } from '../text/run.ts';
import { printTakenOver, waitWhileWorktreeIs } from '../worktree.ts';

const SUMMARIES: Record<Action, string> = {
  stop: "end a run's processes, keeping their work",
  extend: 'add to budgets, review rounds or fix attempts',
  clear: 'let one head go on, on the record',
  waive: 'accept some findings, on the record, so that no reviewer can hold the run on them',
  revise: "send your own findings, amended criteria, or the answer to an agent's question",
  reject: 'end a run as rejected, keeping its branch',
  pause: 'start no new step in a run',
  resume: 'go on with a run, or retry what holds it',
  steer: 'send a message to the working agent',
  reconfigure: 'read the settings again, and retry',
  rerun: 'start a new run from the same request, with any changes',
  'approve-plan': 'approve the plan that you read, and print it with its spec',
  merge: 'merge ready runs into their base, each at the head that you saw',
  archive: 'hide a run at rest and free its worktree',
  prioritize: "change a run's place in the queue",
  answer: "answer a writer's question, and change nothing else",
  'take-over': "pause a run to work in its worktree, and print the command that resumes its writer's conversation",
  'hand-back': 'have what you left in the worktree committed, checked and reviewed',
  'follow-up': 'start a new run that carries on from a merged or rejected one',
};

/** The actions that take `--batch`. They need nothing that differs from run to run, such as a head. */
const FOR_BATCHES: Action[] = ['stop', 'pause', 'resume', 'extend', 'reconfigure', 'archive'];

async function withFullHashes(cli: Cli, id: string, given: Record<string, unknown>): Promise<object> {
  const [api, body] = [await cli.api(), { ...given }];
  if (typeof body.head === 'string') body.head = completeHash(body.head, (await api.runs.get.query({ id })).head);
  if (typeof body.hash === 'string') body.hash = completeHash(body.hash, (await api.runs.get.query({ id })).plan?.hash);
  return body;
}

async function act(cli: Cli, action: Action, id: string, body: object): Promise<void> {
  const receipt = await sendAction(await cli.api(), action, id, body);
  const worktree = action === 'take-over' && (await waitWhileWorktreeIs(cli, receipt.id, ['in_use', 'restoring']));
  cli.report({ ...receipt, ...(worktree && { worktree }) }, (out) => {
    if (action === 'approve-plan') printPlan(out, receipt);
    printStatus(out, receipt);
    printEffect(out, receipt.effect);
    if (worktree) printTakenOver(out, receipt, worktree);
  });
}

async function preview(cli: Cli, action: Action, id: string, body: object): Promise<void> {
  const { previews } = await (await cli.api()).runs.preview.mutate({ actions: [{ ...body, id, action }] });
  const [found] = previews as [ActionPreview];
  if (found.refusal !== null) throw new Refusal('conflict', found.refusal);
  const planned = action === 'approve-plan' && (await (await cli.api()).runs.get.query({ id }));
  cli.report(found, (out) => {
    if (planned) printPlan(out, planned);
    out.line('Nothing was done. Without --dry-run:');
    printEffect(out, found.effect);
  });
}

async function actOnOne(cli: Cli, action: Action, id: string, { dryRun, ...flags }: Flags): Promise<void> {
  await (dryRun ? preview : act)(cli, action, id, await withFullHashes(cli, id, await bodyOf(action, flags)));
}

function takeOneRun(command: Command, cli: Cli, action: Action): void {
  command.argument(...RUN_ARGUMENT).action((id: string, flags: Flags) => actOnOne(cli, action, id, flags));
}

function takeRunOrBatch(command: Command, cli: Cli, action: Action): void {
  command
    .argument('[run]', RUN_ARGUMENT[1])
    .addOption(new Option('--batch <name>', 'in place of one run, all of this batch that allow it').conflicts('seen'))
    .action(async (id: string | undefined, { batch, ...given }: Flags & { batch?: string }) => {
      if (id !== undefined && batch === undefined) return actOnOne(cli, action, id, given);
      if (id !== undefined || batch === undefined) throw new UsageError('Name either a run, or a batch with --batch.');
      const { dryRun, ...flags } = given;
      await actOnBatch(cli, action, batch, await bodyOf(action, flags), dryRun);
    });
}

function takeRunsAtHeads(command: Command, cli: Cli): void {
  command.options.find(({ long }) => long === '--head')?.makeOptionMandatory(false);
  command
    .argument('<run...>', 'each as ID@HEAD, as the digest prints it; or one run, with --head')
    .addOption(
      new Option('--wait', 'show progress until each has landed or come to rest').conflicts(['dryRun', 'head']),
    )
    .action((runs: string[], flags: Flags) => {
      if (flags.head === undefined && flags.seen === undefined) return mergeSeveral(cli, runs, flags);
      const [id, second] = runs;
      if (id === undefined || second !== undefined || id.includes('@'))
        throw new UsageError('--head and --seen are for one run that is named by its id alone.');
      return actOnOne(cli, 'merge', id, flags);
    });
}

/** One command for each action, with the fields of its request as flags. */
export const addActions: AddCommand = (program, cli) => {
  for (const action of Action.options) {
    const command = program.command(action).description(SUMMARIES[action]);
    addFlags(command, action);
    if (action === 'merge') takeRunsAtHeads(command, cli);
    else (FOR_BATCHES.includes(action) ? takeRunOrBatch : takeOneRun)(command, cli, action);
    command.option('--dry-run', 'say what this would do, and do nothing');
  }
};
