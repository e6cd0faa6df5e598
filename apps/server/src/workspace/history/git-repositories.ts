import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute } from 'node:path';
import { refusalOfField } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { hasCommit } from '../ancestry.ts';
import { CommitFiles } from '../commit-files.ts';
import { scanHistory } from '../commits/history-scan.ts';
import { askGit, type GitOptions, git, gitBytes, gitEnvironment, tryGit } from '../git.ts';
import { parseBlobs, splitList } from '../git-output.ts';
import { commonDirOf, looseTip, packedTip } from '../layout.ts';
import { requireRepository } from '../missing-repository.ts';
import { readCheckoutState } from './checkout-state.ts';
import { readCommitStyle } from './commit-style.ts';
import { withCredits } from './credits.ts';
import { readDiff } from './diff.ts';
import { encryptedLines, keyFiles } from './encrypted-changes.ts';
import { inspectHead, lastCommitOf, tipsOfBase } from './foreign-heads.ts';
import { findForgottenLanding, runsWithKeptCommits } from './forgotten-heads.ts';
import { findLanding, pathsOfChange, readProgress } from './landed-change.ts';
import { BranchAtTip } from './landing-fate.ts';
import { readPhaseChanges } from './phase-changes.ts';
import type { Repositories, StartingPoint } from './repositories.ts';
import { ownAmong, readMarks } from './repository-marks.ts';
import { readResolution } from './resolution.ts';

const MOST_FILES = 2000;

const env = gitEnvironment(process.env);

function inRepository(repo: string): GitOptions {
  requireRepository(repo);
  return { cwd: repo, env };
}

async function folderAt(path: string): Promise<string> {
  if (!isAbsolute(path)) throw refusalOfField('repo', `The path of the git repository must be absolute: ${path}`);
  const found = await stat(path).catch(() => null);
  if (!found?.isDirectory()) throw refusalOfField('repo', `${path} is not a git repository: there is no such folder.`);
  return path;
}

async function locate(path: string, base: string | undefined): Promise<StartingPoint> {
  const cwd = await folderAt(path);
  const name = base ?? 'HEAD';
  const unknown = refusalOfField('base', `The base "${name}" is not a branch, tag or commit of ${path}.`);
  if (/^[-^]|\.\.|[\0\n]/.test(name)) throw unknown;

  const args = ['rev-parse', '--show-toplevel', `${name}^{commit}`, '--symbolic-full-name', name, '--'];
  const { code, stdout, stderr } = await tryGit(args, { cwd, env });
  const [top, commit, ref] = stdout.toString().split('\n');
  if (!top) throw refusalOfField('repo', `${path} is not a git repository with a checkout (${stderr}).`);
  if (code !== 0 || !commit) {
    if (base !== undefined) throw unknown;
    throw refusalOfField('repo', `The git repository ${top} has no commit yet. Make a first commit to branch from.`);
  }
  return { repo: await realpath(top), base: commit, baseRef: ref?.match(/^refs\/heads\/(.+)/)?.[1] ?? null };
}

async function identify(repo: string): Promise<string> {
  const commonDir = await realpath(commonDirOf(repo) ?? repo);
  return basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
}

async function tip(repo: string, branch: string): Promise<string | null> {
  const commonDir = commonDirOf(repo);
  if (!commonDir) return null;
  const known = looseTip(commonDir, branch) ?? packedTip(commonDir, branch);
  if (known) return known;
  return askGit(['rev-parse', '--quiet', '--verify', `refs/heads/${branch}`], { cwd: repo, env });
}

async function checkedOutAt(repo: string, branch: string): Promise<string | null> {
  const args = ['for-each-ref', '--count=1', '--format=%(worktreepath)', `refs/heads/${branch}`];
  return (await git(args, inRepository(repo))) || null;
}

/** `git branch -m` takes the branch's log along, and notes the rename in it. */
async function renamedTo(repo: string, branch: string): Promise<string | null> {
  const wanted = `--grep-reflog=renamed refs/heads/${branch} to refs/heads/`;
  const args = ['log', '--walk-reflogs', '--branches', '--no-show-signature', '--fixed-strings', wanted];
  const owners = (await git([...args, '--format=%gD', '--'], inRepository(repo))).split('\n').filter(Boolean);
  const [name, ...others] = new Set(owners.map((entry) => entry.replace(/^refs\/heads\/|@\{.*$/g, '')));
  return name !== undefined && others.length === 0 ? name : null;
}

async function listFiles(repo: string, commit: string): Promise<string[]> {
  return splitList(await git(['ls-tree', '-r', '-z', '--name-only', commit], inRepository(repo)));
}

async function filesAt(repo: string, commit: string): Promise<CommitFiles> {
  const place = inRepository(repo);
  return CommitFiles.list(
    {
      tryGit: (args, options) => tryGit(args, { ...options, ...place }),
      gitBytes: (args, options) => gitBytes(args, { ...options, ...place }),
    },
    commit,
  );
}

const MAX_MESSAGES = 10;

async function messages(repo: string, from: string, to: string, paths: string[]): Promise<string[]> {
  const args = [
    'log',
    '-z',
    '--no-merges',
    '--no-show-signature',
    `--max-count=${MAX_MESSAGES}`,
    '--format=%B',
    '--stdin',
  ];
  const pathspecs = paths.filter((path) => !path.includes('\n')).map((path) => `:(literal)${path}`);
  const input = `${[`${from}..${to}`, '--', ...pathspecs].join('\n')}\n`;
  const found = splitList(await git(args, { ...inRepository(repo), input }));
  // A file that one side has moved conflicts under a name that the other side never had.
  return found.length > 0 || paths.length === 0 ? found : messages(repo, from, to, []);
}

async function filesToLand({ repo, baseRef, merge }: RunRecord, head: string): Promise<string[] | undefined> {
  const options = inRepository(repo);
  const baseTip = baseRef === null ? null : await tip(repo, baseRef);
  const fork = (await tryGit(['merge-base', head, merge.forkPoint, baseTip ?? merge.forkPoint], options)).stdout
    .toString()
    .trim();
  if (!fork) return undefined;
  const files = splitList(await git(['diff-tree', '-r', '-z', '--name-only', '--no-renames', fork, head], options));
  return files.length > MOST_FILES ? undefined : files;
}

async function readFiles(repo: string, commit: string, paths: string[]): Promise<Record<string, string>> {
  const asked = paths.filter((path) => !path.includes('\n'));
  if (asked.length === 0) return {};
  const args = ['cat-file', '--batch', '--follow-symlinks'];
  const input = asked.map((path) => `${commit}:${path}\n`).join('');
  const blobs = parseBlobs(await gitBytes(args, { ...inRepository(repo), input }));
  return Object.fromEntries(asked.flatMap((path, place) => (blobs[place] ? [[path, blobs[place].toString()]] : [])));
}

export const repositories: Repositories = {
  locate,
  identify,
  marks: readMarks,
  ownAmong: async (repo, items) => ownAmong(items, inRepository(repo)),
  tip,
  hasCommit: async (repo, commit) => hasCommit(commit, inRepository(repo)),
  checkedOutAt,
  renamedTo,
  tipsOfBase: async (repo, baseRef) => tipsOfBase(baseRef, inRepository(repo)),
  pathsOfChange: async (repo, change, tip) => pathsOfChange(change, tip, inRepository(repo)),
  branchAt: (repo, tip) => new BranchAtTip(tip, inRepository(repo)),
  progress: async (repo, from, to) => readProgress(from, to, inRepository(repo)),
  findLanding: async (repo, change, progress) => findLanding(change, progress, inRepository(repo)),
  withCredits: async (run, message) =>
    withCredits(message, run.head, [run.base, run.merge.forkPoint], inRepository(run.repo)),
  checkoutState: async (repo) => readCheckoutState(inRepository(repo)),
  messages,
  listFiles,
  filesAt,
  readFiles,
  commitStyle: async (repo, base, scrub) => readCommitStyle(inRepository(repo), base, scrub),
  filesToLand,
  inspectHead: async (run, head) => inspectHead(run, head, inRepository(run.repo)),
  phaseChanges: async (repo, history) => readPhaseChanges(history, inRepository(repo)),
  lastCommitOf: async (run, tip) => lastCommitOf(run, tip, inRepository(run.repo)),
  runsWithKeptCommits: async (repo) => runsWithKeptCommits(inRepository(repo)),
  findForgottenLanding: async (run, tip) => findForgottenLanding(run, tip, inRepository(run.repo)),
  resolution: async (repo, from, base, to) => readResolution(requireRepository(repo), env, { from, base, to }),
  scanHistory: async (run, head, secrets) =>
    scanHistory(inRepository(run.repo), head, [run.base, run.merge.forkPoint], secrets),
  isUnlocked: (repo) => keyFiles({ cwd: repo, env }).length > 0,
  encryptedLines: async (repo, commit) => encryptedLines(inRepository(repo), commit),
  diff: async (repo, from, to) => readDiff(from, to, inRepository(repo)),
};
