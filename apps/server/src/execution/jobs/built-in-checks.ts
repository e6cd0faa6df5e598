import { existsSync } from 'node:fs';
import { join, normalize } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { VerifyWork } from '../../core/model/jobs.ts';
import { outputOf } from '../../workspace/git.ts';
import { matches } from '../../workspace/globs.ts';
import type { Worktree } from '../../workspace/worktree.ts';

const LISTED = 50;

/**
 * A pattern matches the paths that it names, and everything inside them. With `rooted`, a name without a slash matches
 * only in the top folder.
 */
function matcher(patterns: string[], { rooted = false } = {}): (path: string) => boolean {
  const names = patterns.map((pattern) => normalize(pattern).replace(/^\/|\/$/g, '')).filter(Boolean);
  const globs = names.flatMap((name) => [rooted ? `./${name}` : name, `${name}/**`]);
  return (path) => names.includes(path) || matches(path, globs);
}

function checkResult(command: string, heading: string, faults: string[]): CheckResult {
  const more = faults.length > LISTED ? [`and ${faults.length - LISTED} more`] : [];
  const output = faults.length > 0 ? [heading, ...faults.slice(0, LISTED), ...more].join('\n  ') : '';
  return { command, status: output ? 'failed' : 'passed', exitCode: null, flaky: false, durationMs: 0, output };
}

async function outputsExist(worktree: Worktree, { head, outputs }: VerifyWork): Promise<CheckResult> {
  const files = (await worktree.git(['ls-tree', '-r', '-z', '--name-only', head])).split('\0').filter(Boolean);
  const missing = outputs
    .filter((output) => !files.includes(output) && !files.some(matcher([output], { rooted: true })))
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

async function conflictsResolved(worktree: Worktree, { head, conflicted }: VerifyWork): Promise<CheckResult> {
  const paths = conflicted.map((path) => `:(literal)${path}`);
  const args = ['grep', '-z', '--files-with-matches', '-E', '^(<{7}|>{7}) ', head, '--', ...paths];
  const exit = await worktree.tryGit(args);
  const found = exit.code === 1 ? [] : outputOf(args, exit).toString().split('\0').filter(Boolean);
  const heading = 'These files still hold conflict markers. Resolve each conflict, keeping what both sides meant:';
  return checkResult(
    'conflicts',
    heading,
    found.map((name) => name.slice(head.length + 1)),
  );
}

/** The built-in checks that apply to the work, to be run in order. */
export function builtInChecks(worktree: Worktree, work: VerifyWork, base: string): (() => Promise<CheckResult>)[] {
  const { head, outputs, protect, keepTests, conflicted = [] } = work;
  return [
    conflicted.length > 0 && (() => conflictsResolved(worktree, work)),
    outputs.length > 0 && (() => outputsExist(worktree, work)),
    protect.length > 0 && (() => nothingProtectedChanged(worktree, work, base)),
    keepTests !== null && (() => testsKept(worktree, head, keepTests.since, keepTests.testFiles)),
  ].filter((check) => check !== false);
}
