// Runs the reproductions of findings on one commit, each in a checkout that is set up afresh.

import { lstatSync, mkdirSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult, ReproductionResult } from '@countersign/shared';
import type { ReproduceWork } from '../../../core/model/jobs.ts';
import type { ReproduceResult } from '../../../core/model/results.ts';
import { failureExcerpt } from '../../../core/patterns/failure-excerpt.ts';
import { kindOfPath } from '../../../core/patterns/path-kinds.ts';
import { hasCommit } from '../../../workspace/ancestry.ts';
import { matches } from '../../../workspace/files/globs.ts';
import { gitOptionsOf } from '../../../workspace/git.ts';
import { SetupFailure } from '../../../workspace/setup/setup-failure.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import type { JobContext } from '../context.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { tryCheck } from './checks.ts';

type Reproduction = ReproduceWork['reproductions'][number];

const OUTPUT_CHARS = 6000;

const entryAt = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });

/** This runs outside the sandbox, so it follows no link. Returns what is in the way, if anything. */
function writeInside(root: string, path: string, text: string, mayReplace: boolean): string | null {
  let folder = root;
  for (const name of path.split('/').slice(0, -1)) {
    folder = join(folder, name);
    if (!entryAt(folder)) mkdirSync(folder);
    else if (!entryAt(folder)?.isDirectory()) return `${path} cannot be written: ${name} is a link or a file.`;
  }
  const file = join(root, path);
  if (entryAt(file)?.isDirectory()) return `${path} cannot be written: it is a folder.`;
  if (entryAt(file) && !mayReplace) return `${path} exists already, and a reproduction may replace only tests.`;
  rmSync(file, { force: true });
  writeFileSync(file, text, { flag: 'wx', mode: text.startsWith('#!') ? 0o755 : 0o644 });
  return null;
}

/**
 * One that brings its own copy of the code would fail whatever the writer did. Later, a file at its path is the writer's
 * copy of the reproduction, and gives way to the reviewer's.
 */
function writeFiles(root: string, { files, isNew }: Reproduction, testFiles: string[]): string | null {
  for (const [path, text] of Object.entries(files)) {
    const mayReplace = !isNew || kindOfPath(path, matches(path, testFiles)) === 'test';
    const problem = writeInside(root, path, text, mayReplace);
    if (problem) return problem;
  }
  return null;
}

function outcomeOf({ status, cutShort }: CheckResult): ReproductionResult['outcome'] {
  if (status === 'passed') return 'passes';
  return status === 'failed' && !cutShort ? 'fails' : 'inconclusive';
}

async function runOne(
  step: RunningStep,
  checkout: LentCheckout,
  work: ReproduceWork,
  reproduction: Reproduction,
): Promise<ReproductionResult> {
  const failed = await checkout.setUp(work.head);
  // That is no fault of the reproduction or of the writer, so the run asks its operator.
  if (failed) throw new SetupFailure(`The setup command "${failed.command}" did not pass.`, failed.output);
  step.transcript.add('notice', `The reproduction of ${reproduction.finding}:`);
  const problem = writeFiles(checkout.files.worktree.path, reproduction, work.testFiles);
  if (problem) {
    step.transcript.add('notice', problem);
    return { outcome: 'inconclusive', output: problem };
  }
  const options = { timeoutMs: work.timeoutMs, grants: { isAgentsCommand: true } };
  const check = await tryCheck(step, checkout, reproduction.command, options);
  return { outcome: outcomeOf(check), output: failureExcerpt(check.output, OUTPUT_CHARS) };
}

/** A person may have amended the reviewed commit since, and git collects what no branch holds. */
async function commitToUse({ location }: JobContext, { head, otherwise }: ReproduceWork): Promise<string> {
  return otherwise === undefined || (await hasCommit(head, gitOptionsOf(location))) ? head : otherwise;
}

export async function reproduce(
  step: RunningStep,
  context: JobContext,
  work: ReproduceWork,
): Promise<JobOutcome<ReproduceResult>> {
  const head = await commitToUse(context, work);
  return withCleanCheckout(step, context, async (checkout) => {
    const results: ReproduceResult['results'] = [];
    for (const each of work.reproductions)
      results.push({ finding: each.finding, ...(await runOne(step, checkout, { ...work, head }, each)) });
    return { kind: 'reproduce', results, ...(head !== work.head && { ranAt: head }) };
  });
}
