import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { CheckResult } from '@countersign/shared';
import { z } from 'zod';
import type { VerifyWork } from '../../../core/model/jobs.ts';
import { VerifyResult } from '../../../core/model/results.ts';
import { kindOfPath } from '../../../core/patterns/path-kinds.ts';
import { sha256 } from '../../../hash.ts';
import { uncommittedFiles } from '../../../workspace/uncommitted-files.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { pinnedPath, sourcesKey } from '../../checkouts/inputs.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { readJson, readTranscript, writeAtomically } from '../../step-files.ts';
import type { JobContext } from '../context.ts';
import { worktreeCleanAt } from '../setup/setup.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { Turns } from '../turns.ts';
import { builtInChecks } from './built-in-checks.ts';
import { runChecks, withNote } from './checks.ts';

type Verification = JobOutcome<VerifyResult>;

const baseCheckTurns = new Turns();
const COPIED_ENTRIES = 5000;

const UNCOMMITTED =
  'Checks run on a clean checkout of the commit. These are in the worktree, but not in the commit. If the check needs one, move it or change the rule that keeps it out, or have the check make it:';

const verificationOf = (checks: CheckResult[]): Verification => ({
  kind: 'verify',
  status: checks.at(-1)?.status ?? 'skipped',
  checks,
});

/** The writer may have seen this check pass in its worktree, and needs to know what is different. */
async function explainFailure(
  step: RunningStep,
  worktree: Worktree,
  checkout: LentCheckout,
  check: CheckResult,
): Promise<CheckResult> {
  if (check.refusedHosts) return check;
  const files = await uncommittedFiles(worktree, checkout.files, check.output).catch((error: Error) => {
    step.transcript.add('notice', `The worktree could not be compared with the commit: ${error.message}`);
    return [];
  });
  if (files.length === 0) return check;
  const note = [UNCOMMITTED, ...files.map(({ path, why }) => `${path}: ${why}`)].join('\n  ');
  // A command that cannot start is the operator's to mend, unless it is a script that the writer failed to commit.
  return {
    ...withNote(step, check, note),
    status: !check.cutShort && files.some(({ isNamed }) => isNamed) ? 'failed' : check.status,
  };
}

async function firstPathOutside(
  worktree: Worktree,
  base: string,
  { head, checkedFolder }: VerifyWork,
): Promise<string | undefined> {
  if (!checkedFolder) return undefined;
  const paths = (await worktree.changes(base, head)).map(({ path }) => path);
  return paths.find((path) => !path.startsWith(`${checkedFolder.path}/`) && kindOfPath(path, false) !== 'prose');
}

/** Changes nothing in the run's worktree, so a person can work there meanwhile. */
export async function verify(step: RunningStep, context: JobContext, work: VerifyWork): Promise<Verification> {
  const worktree = await worktreeCleanAt(step, context, work.head);
  if (!worktree) return { kind: 'verify', status: 'unsettled', checks: [] };

  const builtIn: CheckResult[] = [];
  for (const run of await builtInChecks(step, worktree, work)) {
    const check = await run();
    builtIn.push(check);
    if (check.status === 'passed') continue;
    step.transcript.add('output', check.output);
    return verificationOf(builtIn);
  }
  if (work.commands.length === 0) return { kind: 'verify', status: 'skipped', checks: builtIn };

  const outsidePath = await firstPathOutside(worktree, step.job.workplace.base, work);
  const topCommands = outsidePath === undefined ? [] : (work.checkedFolder?.topCommands ?? []);
  const commands = [...work.commands, ...topCommands];
  if (topCommands.length > 0)
    step.transcript.add('notice', `${outsidePath} is outside the task's folder, so the checks of the top run too.`);
  return withCleanCheckout(step, context, async (checkout) => {
    const checks = await runChecks(step, checkout, { ...work, commands, commit: work.head });
    const last = checks.at(-1);
    if (last && last.status !== 'passed') checks.splice(-1, 1, await explainFailure(step, worktree, checkout, last));
    return { ...verificationOf([...builtIn, ...checks]), outsidePath };
  });
}

const SavedBaseCheck = VerifyResult.extend({ ranIn: z.object({ runId: z.string(), stepId: z.string() }).optional() });
type SavedBaseCheck = z.infer<typeof SavedBaseCheck>;

/** Copies the transcript of the step that ran the checks. Once that is gone, the excerpt of each output is what is left. */
async function repeatOutput(step: RunningStep, { ranIn, checks }: SavedBaseCheck): Promise<void> {
  let copied = 0;
  while (ranIn) {
    const { entries } = await readTranscript(step.home, ranIn, copied, COPIED_ENTRIES);
    if (entries.length === 0) break;
    for (const { kind, text } of entries) step.transcript.add(kind, text);
    copied += entries.length;
  }
  if (copied > 0) return;
  for (const { command, output } of checks) {
    step.transcript.add('notice', `$ ${command}`);
    step.transcript.add('output', output);
  }
}

/**
 * Runs the checks on the base commit. Unless `fresh`, reuses the result of another run with the same inputs: any pass,
 * but only a failure that it has waited for, since an earlier one may have come from an outage that is over.
 */
export async function checkBase(
  step: RunningStep,
  context: JobContext,
  commands: string[],
  fresh: boolean,
): Promise<Verification> {
  const { base, commandTimeoutMs } = step.job.workplace;
  const { network } = step.launch.surroundings;
  const inputs = [base, commands, commandTimeoutMs, network, pinnedPath(step), await sourcesKey(step, context)];
  const name = sha256(JSON.stringify(inputs));
  const file = join(step.home.runner, 'base-checks', `${name}.json`);

  const readSaved = (): SavedBaseCheck | undefined =>
    fresh ? undefined : SavedBaseCheck.safeParse(readJson(file)).data;
  const earlier = readSaved();

  const checkOrReuse = async (): Promise<Verification> => {
    const known = earlier?.status === 'passed' ? earlier : readSaved();
    if (known && (known.status === 'passed' || !isDeepStrictEqual(known, earlier))) {
      step.transcript.add('notice', `These checks have already been run on ${base}, and ${known.status}.`);
      await repeatOutput(step, known);
      return verificationOf(known.checks);
    }
    const pass = { commit: base, commands, rerunFailures: true };
    const result = verificationOf(
      await withCleanCheckout(step, context, (checkout) => runChecks(step, checkout, pass)),
    );
    // Any other status is a problem of this machine and says nothing about the commit, so it is not kept.
    if (result.status === 'passed' || result.status === 'failed') {
      mkdirSync(dirname(file), { recursive: true });
      writeAtomically(file, { ...result, durationMs: step.elapsedMs, ranIn: step.job.key });
    }
    return result;
  };
  if (earlier?.status === 'passed') return checkOrReuse();
  return baseCheckTurns.take(step, name, { what: 'the base check', aloneMs: Infinity }, checkOrReuse);
}
