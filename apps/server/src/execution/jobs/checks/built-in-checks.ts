import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { FailedTree, VerifyWork } from '../../../core/model/jobs.ts';
import { matcher, matches } from '../../../workspace/files/globs.ts';
import { splitList } from '../../../workspace/git-output.ts';
import {
  type RedeclaredSubmodule,
  redeclaredSubmodules,
  tryFreshFetch,
} from '../../../workspace/submodules/addresses.ts';
import { ADDRESS_REFUSED, refusedSubmodules } from '../../../workspace/submodules/hosts.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import type { RunningStep } from '../step.ts';

const LISTED = 50;

function checkResult(command: string, heading: string, faults: string[]): CheckResult {
  const more = faults.length > LISTED ? [`and ${faults.length - LISTED} more`] : [];
  const output = faults.length > 0 ? [heading, ...faults.slice(0, LISTED), ...more].join('\n  ') : '';
  return { command, status: output ? 'failed' : 'passed', exitCode: null, flaky: false, durationMs: 0, output };
}

async function outputsExist(worktree: Worktree, { head, outputs }: VerifyWork): Promise<CheckResult> {
  const files = splitList(await worktree.git(['ls-tree', '-r', '-z', '--name-only', head]));
  const named = new Set(files);
  const missing = outputs
    .filter((output) => !named.has(output) && !files.some(matcher([output], { rooted: true })))
    .map((output) => (existsSync(join(worktree.path, output)) ? `${output} (it exists, but git ignores it)` : output));
  return checkResult('outputs', 'The task must produce these files, and they are missing:', missing);
}

async function nothingProtectedChanged(worktree: Worktree, work: VerifyWork, base: string): Promise<CheckResult> {
  const isProtected = matcher(work.protect);
  const changed = (await worktree.changes(base, work.head)).filter(({ path }) => isProtected(path));
  const heading = `These files are protected. Put them back as they are in commit ${base}:`;
  return checkResult(
    'protect',
    heading,
    changed.map(({ path, status }) => `${path} (${status})`),
  );
}

async function testsKept(worktree: Worktree, head: string, since: string, testFiles: string[]): Promise<CheckResult> {
  const isTest = (path: string): boolean => matches(path, testFiles);
  const moved = await worktree.renames(since, head);
  const deleted = (await worktree.changes(since, head))
    .filter(({ path, status }) => status === 'deleted' && isTest(path))
    .map(({ path }) => path)
    .filter((path) => !isTest(moved.get(path) ?? ''));
  return checkResult('keepTests', `A fix may not delete tests. Bring these back from commit ${since}:`, deleted);
}

/** How often each file holds each line that opens, closes or gives the base of a conflict. The keys are the path, a NUL and the line. */
async function markersIn(worktree: Worktree, commit: string): Promise<Map<string, number>> {
  const plain = ['--no-color', '--no-line-number', '--no-column', '--no-textconv'];
  const args = ['grep', '-z', '--text', ...plain, '-E', '^(<{7,}|[|]{7,}|>{7,}) ', commit, '--'];
  const output = (await worktree.askGit(args)) ?? '';
  const counts = new Map<string, number>();
  for (const [, key = ''] of output.matchAll(/\w+:([^\0]+\0[^\n]*)/g)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** From git's attribute `conflict-marker-size`, by which a repository says that shorter markers are a file's text. */
async function markerSizes(worktree: Worktree, paths: string[]): Promise<Map<string, number>> {
  if (paths.length === 0) return new Map();
  const input = [...new Set(paths)].map((path) => `${path}\0`).join('');
  const answer = await worktree.git(['check-attr', '--cached', '-z', '--stdin', 'conflict-marker-size'], { input });
  const rows = answer.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g);
  return new Map([...rows].map(([, path = '', size]) => [path, Number(size) || 0]));
}

/** Every file is searched, as the one that had the conflict may have been renamed or copied. */
async function conflictsResolved(worktree: Worktree, { head, markersAsIn }: VerifyWork): Promise<CheckResult> {
  const found = await markersIn(worktree, head);
  const earlier = found.size > 0 ? await Promise.all(markersAsIn.map((commit) => markersIn(worktree, commit))) : [];
  const added = [...found]
    .filter(([key, count]) => earlier.every((markers) => count > (markers.get(key) ?? 0)))
    .map(([key]) => key.split('\0'))
    .map(([path = '', line = '']) => ({ path, size: line.indexOf(' ') }));
  const sizes = await markerSizes(
    worktree,
    added.map(({ path }) => path),
  );
  const paths = added.filter(({ path, size }) => size >= (sizes.get(path) ?? 0)).map(({ path }) => path);
  const heading =
    'These files still hold conflict markers. Resolve each conflict, keeping what both sides meant. Only if a file is meant to show markers, as test data may be, give it `conflict-marker-size=32` in .gitattributes instead:';
  return checkResult('conflicts', heading, [...new Set(paths)]);
}

/** The merge queue's verdict on a tree stands, or a check that fails only at times would let it land after all. */
async function notFailedInQueue(worktree: Worktree, head: string, failedTrees: FailedTree[]): Promise<CheckResult> {
  const tree = await worktree.git(['rev-parse', `${head}^{tree}`]);
  const check = failedTrees.find((failed) => failed.tree === tree)?.check;
  if (!check) return checkResult('mergeQueue', '', []);
  const note = 'The check failed twice on exactly these files in the merge queue, so they cannot land unchanged.';
  return { ...check, output: `${check.output}\n\n${note}`.trimStart() };
}

async function submodulesCanBeFetched(
  { folder, signal, network, refusalBlame }: RunningStep,
  worktree: Worktree,
  head: string,
  submodules: RedeclaredSubmodule[],
): Promise<CheckResult> {
  const refusedSince = network?.watchRefusals();
  const refused = (await refusedSubmodules(worktree, head)).map((name) => `${name}: ${ADDRESS_REFUSED}`);
  const refusedHosts = refusedSince?.() ?? [];
  if (refused.length > 0)
    return refusalBlame.judge(checkResult('submodules', 'These submodules were not fetched:', refused), refusedHosts);
  const faults: string[] = [];
  for (const submodule of submodules) {
    const failure = await tryFreshFetch(worktree, head, submodule, { folder: join(folder, 'fresh-clone'), signal });
    if (failure !== null) faults.push(`${submodule.path}: ${failure}`);
  }
  return checkResult('submodules', 'With this .gitmodules, a new clone could not fetch these submodules:', faults);
}

/** The built-in checks that apply to the work, to be run in order. */
export async function builtInChecks(
  step: RunningStep,
  worktree: Worktree,
  work: VerifyWork,
): Promise<(() => Promise<CheckResult>)[]> {
  const { base } = step.job.workplace;
  const { head, outputs, protect, keepTests, markersAsIn, failedTrees = [] } = work;
  const redeclared = await redeclaredSubmodules(worktree, base, head);
  return [
    markersAsIn.length > 0 && (() => conflictsResolved(worktree, work)),
    outputs.length > 0 && (() => outputsExist(worktree, work)),
    protect.length > 0 && (() => nothingProtectedChanged(worktree, work, base)),
    keepTests !== null && (() => testsKept(worktree, head, keepTests.since, keepTests.testFiles)),
    failedTrees.length > 0 && (() => notFailedInQueue(worktree, head, failedTrees)),
    redeclared.length > 0 && (() => submodulesCanBeFetched(step, worktree, head, redeclared)),
  ].filter((check) => check !== false);
}
