import type { CheckResult } from '@countersign/shared';
import type { VerifyWork } from '../../../core/model/jobs.ts';
import { kindOfPath } from '../../../core/patterns/path-kinds.ts';
import { uncommittedFiles } from '../../../workspace/uncommitted-files.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import type { JobContext } from '../context.ts';
import { worktreeCleanAt } from '../setup/setup.ts';
import type { RunningStep } from '../step.ts';
import { builtInChecks } from './built-in-checks.ts';
import { runChecks, type Verification, verificationOf, withNote } from './checks.ts';

const UNCOMMITTED =
  'Checks run on a clean checkout of the commit. These are in the worktree, but not in the commit. If the check needs one, move it or change the rule that keeps it out, or have the check make it:';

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
