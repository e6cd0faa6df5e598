import { resolve } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { Mode, type Run, type SubmittedRun } from '@countersign/shared';
import {
  batchSubmissionSentence,
  editedTaskWarning,
  isEditedTask,
  listSummary,
  oneLine,
  shellWord,
} from '@countersign/shared/wording';
import { Option } from 'commander';
import type { TaskSet } from '../../task-files/task-file.ts';
import { type AddCommand, type Cli, UsageError } from '../context.ts';
import { collect, parseNumber } from '../options.ts';
import { assignmentsOf, parseOverrides } from '../overrides.ts';
import type { PreparedTask, RequestFlags } from '../submission.ts';
import { reportDryRun } from '../text/dry-run.ts';
import { outlookText, printOutcome, printStatus, stateText } from '../text/run.ts';
import { printNoSandbox } from '../text/sandbox.ts';

interface RunOptions extends RequestFlags {
  file?: string;
  each?: boolean;
  issue?: number;
  set?: string[];
  writer?: string[];
  reviewer?: string[];
  batchUsd?: number;
  wait?: boolean;
  dryRun?: boolean;
}

const readText = async (text = ''): Promise<string> => (text === '-' ? readAll(process.stdin) : text);

async function readFiles(cli: Cli, text: string | undefined, options: RunOptions): Promise<TaskSet> {
  const { readPastedList, readTasks } = await import('../../task-files/read.ts');
  const set = await (options.file === undefined
    ? readPastedList(await readText(text), 'always')
    : readTasks(options.file, { each: options.each ? 'always' : undefined }));
  const isMany = set.isList && set.format !== 'spec_kit' && set.format !== 'kiro';
  if (isMany && options.title) throw new UsageError('--title is for one task, not for a folder or a list.');
  if (isMany && options.after === false)
    throw new UsageError('--no-after is for one task, not for a folder or a list.');
  for (const warning of set.warnings) cli.warn(warning);
  for (const { id, title, reason } of set.leftOut) cli.err.line(oneLine(`Left out ${id} (${title}): ${reason}`));
  return set;
}

async function readTask(cli: Cli, text: string | undefined, { issue, repo }: RunOptions): Promise<{ task: string }> {
  if (issue !== undefined) return (await cli.api()).issues.get.query({ number: issue, repo: resolve(repo ?? '.') });
  return { task: await readText(text) };
}

async function submit(
  cli: Cli,
  submissions: PreparedTask[],
  files: TaskSet | null,
  options: RunOptions,
): Promise<SubmittedRun[]> {
  const { dependenciesAsRuns, submitInOrder } = await import('../submission.ts');
  const api = await cli.api();
  const { batch, batchUsd: usd } = options;
  if (batch !== undefined && usd !== undefined) await api.batches.limit.mutate({ batch, usd });
  const [first] = submissions;
  if (files?.isList || !first) return submitInOrder(api, submissions);
  const [file] = files?.tasks ?? [];
  if (!file || options.after !== undefined) return [await api.runs.submit.mutate(first.request)];
  const { openDependencies } = await import('../../task-files/folder.ts');
  const after = await dependenciesAsRuns(api, file.path, await openDependencies(file));
  return [await api.runs.submit.mutate({ ...first.request, after })];
}

function reportBatch(cli: Cli, batch: string, submissions: PreparedTask[], runs: SubmittedRun[]): void {
  const edited = runs.filter((run, place) => submissions[place] && isEditedTask(run, submissions[place].request));
  for (const run of edited) cli.warn(editedTaskWarning(run));
  cli.err.line(
    `${batchSubmissionSentence(batch, runs)} Sum it up with: countersign digest --batch ${shellWord(batch)}`,
  );
}

async function waitForRuns(cli: Cli, runs: SubmittedRun[]): Promise<Run[]> {
  const { exitCodeFor, waitForRest } = await import('../progress.ts');
  for (const { id, title, alreadyInBatch } of runs)
    cli.err.line(`${alreadyInBatch ? 'Following' : 'Submitted'} ${id}  ${oneLine(title)}`);
  const { events } = await (await cli.api()).runs.events.query({ id: runs[0]?.id ?? '' });
  const rested = await waitForRest(cli, runs, (events[0]?.seq ?? 1) - 1);
  cli.exitCode = exitCodeFor(rested);
  return rested;
}

function reportRuns(cli: Cli, runs: Run[], isList: boolean, waited: boolean): void {
  const [run] = runs;
  cli.report(isList ? { runs } : run, (out) => {
    if (!run) out.line('There is no task to start.');
    else if (isList) out.table(runs.map((each) => [each.id, stateText(each), each.title, outlookText(each)]));
    else if (waited) printOutcome(out, run);
    else {
      printStatus(out, run);
      out.line(`Follow it with "countersign wait ${run.id}".`);
    }
  });
}

/** Asks the machine, since a new run does not know yet that there is no sandbox. Gives whether it warned. */
async function warnOfNoSandbox(cli: Cli): Promise<boolean> {
  const { session, machine } = await cli.api();
  // That role may not read the machine's overview.
  if ((await session.me.query()).role === 'mcp') return false;
  const { noSandbox } = await machine.overview.query();
  if (noSandbox) printNoSandbox(cli.err, noSandbox);
  return noSandbox !== null;
}

/** Whoever submits a list is about to leave, and would otherwise learn of this in the morning. */
async function warnOfAgents(cli: Cli): Promise<void> {
  const { session, agents } = await cli.api();
  if ((await session.me.query()).role === 'mcp') return;
  for (const warning of (await agents.readiness.query()).warnings) cli.warn(warning);
}

async function run(cli: Cli, text: string | undefined, options: RunOptions): Promise<void> {
  if ([text, options.file, options.issue].filter((source) => source !== undefined).length !== 1)
    throw new UsageError('Give the task either as text in quotes, or with --file, or with --issue.');
  if (options.batchUsd !== undefined && options.batch === undefined)
    throw new UsageError('--batch-usd is the limit of a batch. Name it with --batch.');
  const { prepareTask } = await import('../submission.ts');
  const settings = await parseOverrides(assignmentsOf(options));
  const files = options.file !== undefined || options.each ? await readFiles(cli, text, options) : null;
  const tasks = files?.tasks ?? [await readTask(cli, text, options)];
  const submissions = tasks.map((task) => prepareTask(task, options, settings));
  if (options.dryRun) return reportDryRun(cli, submissions, files);
  if (files?.format) cli.err.line(listSummary(files));
  const runs = await submit(cli, submissions, files, options);
  if (runs[0]?.batch) reportBatch(cli, runs[0].batch, submissions, runs);
  if (files && runs[0]?.batch) await (await import('../unlisted-runs.ts')).warnOfUnlistedRuns(cli, files, runs);
  for (const warning of new Set(runs.flatMap(({ warnings }) => warnings))) cli.warn(warning);
  if (files?.format && runs.length > 0) await warnOfAgents(cli);
  const waits = options.wait === true && runs.length > 0;
  const isList = files?.isList ?? false;
  reportRuns(cli, waits ? await waitForRuns(cli, runs) : runs, isList, waits);
  // The outcome of a single run has said so already.
  const lacksSandbox = (isList || !waits) && (await warnOfNoSandbox(cli));
  if (isList && !waits && !lacksSandbox && cli.err.interactive && !cli.json)
    await (await import('../first-start.ts')).reportFirstStart(cli, runs);
}

export const addRun: AddCommand = (program, cli) => {
  program
    .command('run')
    .description('submit a task, a task file, or a list or folder of them')
    .argument('[text]', 'the task; - reads it from standard input')
    .option(
      '--file <path>',
      'a task file, a folder of them, or a list of spec-kit, Kiro, Backlog.md, Ralph, task-master or beads',
    )
    .addOption(new Option('--each', 'make a task of each open item of a Markdown list').conflicts('issue'))
    .option('--issue <number>', 'an open issue of the repository on GitHub', parseNumber)
    .option('--repo <dir>', "the repository; unless given, the current folder's")
    .option('--base <ref>', 'the branch or commit to start from; unless given, the one checked out')
    .option('--title <text>', 'the title; unless given, taken from the task')
    .option('--accept <text>', 'an acceptance criterion (repeatable)', collect)
    .option('--output <path>', 'a file that must exist at the end (repeatable)', collect)
    .option('--scope <path>', 'a path that the work should stay within (repeatable)', collect)
    .addOption(new Option('--mode <mode>', 'how the work is laid out').choices(Mode.options))
    .option('--after <run>', 'a run whose work this one starts from (repeatable)', collect)
    .option('--no-after', 'pass over the dependencies that a single file names')
    .option('--priority <number>', 'a higher number gets a slot first', parseNumber)
    .option('--batch <name>', 'gather the runs under this name; a task that the batch has is not started again')
    .option('--batch-usd <number>', "the limit in dollars for all the batch's runs together", parseNumber)
    .option(
      '--writer <agent>',
      'an agent that writes, in place of the tiers; the first is preferred (repeatable)',
      collect,
    )
    .option(
      '--reviewer <agent>',
      'an agent that reviews, in place of the tiers; the first is preferred (repeatable)',
      collect,
    )
    .option('--set <key=value>', 'a run setting, such as review.rounds=5 (repeatable)', collect)
    .option('--request-id <id>', 'a repeat with the same id submits nothing more')
    .option('--wait', 'show progress until the run comes to rest, and exit by its outcome')
    .addOption(new Option('--dry-run', 'show what was read and submit nothing; needs no server').conflicts('wait'))
    .action((text: string | undefined, options: RunOptions) => run(cli, text, options));
};
