// An agent outside the sandbox can commit, switch branch and rewrite history. This brings such work onto the run's
// branch.

import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { closesIssues } from '../../core/patterns/references.ts';
import { gitCryptFolder } from '../git-crypt.ts';
import type { WorktreeNotes } from '../notes.ts';
import { falselyModified, parseRawDiff } from '../status.ts';
import { addsUnpublishedPointer } from '../submodules/submodules.ts';
import type { Worktree } from '../worktree.ts';
import type { KnownSecrets } from './guard.ts';
import { scanHistory } from './history-scan.ts';
import { beginMerge, reopenUnseenConflicts, treatRebaseAsMerge, untouchedConflicts } from './merging.ts';
import { discardChanges, forgetUnfinishedOperations, keepAsRef, returnToBranch } from './restore.ts';
import { snapshot } from './staging.ts';

/** If the last of HEAD's `moves` was a checkout of the run's branch, the commit that it moved away from. */
function commitLeftByLastCheckout(worktree: Worktree, moves: string[]): string | null {
  const entry = moves.at(-1) ?? '';
  const cameBack = entry.includes('\tcheckout: moving from ') && entry.endsWith(` to ${worktree.location.branch}`);
  return cameBack ? entry.slice(0, entry.indexOf(' ')) : null;
}

/** Merges the commit `work` into the files without committing. In a conflict, `work` wins. */
async function mergeOffBranchWork(worktree: Worktree, tip: string, work: string): Promise<void> {
  await keepAsRef(worktree, work);
  await discardChanges(worktree, tip);
  await beginMerge(worktree, work, ['--allow-unrelated-histories', '-Xtheirs']);
}

async function moveWorkToBranch(worktree: Worktree, tip: string, from: string, moves: string[]): Promise<void> {
  if (await worktree.isOnBranch()) {
    const visited = commitLeftByLastCheckout(worktree, moves);
    if (!visited || visited === tip || !(await worktree.isAncestor(from, visited))) return;
    const refs = await worktree.git(['for-each-ref', '--contains', visited, '--format=%(refname)', 'refs/heads']);
    const made = moves.some((entry) => new RegExp(` ${visited} .*\tcommit`).test(entry));
    // Take only a commit that was made in this worktree. The agent may merely have looked at another run's branch.
    if (!made || refs.split('\n').includes(worktree.ref)) return;
    const state = await snapshot(worktree, 'chore: keep uncommitted work');
    if (await worktree.isAncestor(state, visited)) await discardChanges(worktree, visited);
    else await mergeOffBranchWork(worktree, state, visited);
    return;
  }
  const head = await worktree.resolve('HEAD');
  if (head && (await worktree.isAncestor(tip, head))) await returnToBranch(worktree, head);
  else await mergeOffBranchWork(worktree, tip, await snapshot(worktree, 'chore: keep work done on another branch'));
}

/** How the commits that a writer made itself are judged. */
export interface AgentCommitRules {
  secrets: KnownSecrets;
  base: string;
  baseRef: string | undefined;
  /** Whether they must be made again whatever they hold, as when nothing shows that they went through the hooks. */
  mustBeRemade(from: string): Promise<boolean>;
}

const commitsUpTo = (tip: string, known: string[]): string[] => ['--no-show-signature', tip, '--not', ...known, '--'];

/** Whether the commits up to `tip` that `known` lack add nothing private or refused by the guard. */
async function mayBeKept(worktree: Worktree, tip: string, known: string[], secrets: KnownSecrets): Promise<boolean> {
  const options = ['-z', '--format=', '--name-only', '--no-renames', '--diff-filter=A', '--cc'];
  const added = await worktree.git(['log', ...options, ...commitsUpTo(tip, known)]);
  if (added.split('\0').some((path) => worktree.notes.isPrivate(path))) return false;
  return (
    (await scanHistory({ cwd: worktree.location.repo, env: worktree.location.env }, tip, known, secrets)).length === 0
  );
}

/** Whether they would also close no issue once merged. */
async function areHarmless(worktree: Worktree, tip: string, known: string[], secrets: KnownSecrets): Promise<boolean> {
  if (closesIssues(await worktree.git(['log', '--format=%B', ...commitsUpTo(tip, known)]))) return false;
  return mayBeKept(worktree, tip, known, secrets);
}

/** Whether the commits since `from` convert a file that only looked modified, as a `git commit -a` does. */
export async function convertsUntouchedFile(worktree: Worktree, from: string): Promise<boolean> {
  const git = (args: string[]): Promise<Buffer> => worktree.gitBytes(args);
  const changes = parseRawDiff(await git(['diff-tree', '-r', '-z', from, (await worktree.tip()) ?? from]));
  // Whoever changes the attributes means the files to follow them.
  if (changes.some(({ path }) => basename(path) === '.gitattributes')) return false;
  return (await falselyModified(worktree.path, changes, git)).length > 0;
}

/**
 * Puts whatever the last writer did with git on the run's branch. Commits that break the `rules` are taken off it; their
 * changes stay in the files, to be committed on top of where the writer began.
 */
export async function adoptAgentCommits(worktree: Worktree, rules: AgentCommitRules): Promise<void> {
  const { writer } = worktree.notes;
  if (!writer) return;
  if (!writer.canUseGit) return worktree.notes.record({ writer: null });
  const { from, logLength } = writer;
  const moves = (await worktree.headLog()).slice(logLength);
  const tookSideUnseen = await reopenUnseenConflicts(worktree, moves);
  // Moving the work to the branch would decide these conflicts unseen, so it waits until someone has.
  if (!(await worktree.isOnBranch()) && (await untouchedConflicts(worktree)).length > 0) return;
  await moveWorkToBranch(worktree, (await worktree.tip()) ?? from, from, moves);
  forgetUnfinishedOperations(worktree);
  const mustBeRemade = async (since: string): Promise<boolean> => tookSideUnseen || rules.mustBeRemade(since);
  await dropUnacceptableCommits(worktree, await lastTrustedCommit(worktree, writer, rules), { ...rules, mustBeRemade });
  worktree.notes.record({ writer: null, ownMerge: worktree.mergeHead });
}

/** Where the writer began, or the harmless commit that a person made on top after the writer's runner had died. */
async function lastTrustedCommit(
  worktree: Worktree,
  { from, personsTip }: NonNullable<WorktreeNotes['writer']>,
  { base, secrets }: AgentCommitRules,
): Promise<string> {
  if (!personsTip) return from;
  const isTrusted =
    (await worktree.isAncestor(from, personsTip)) && (await areHarmless(worktree, personsTip, [from, base], secrets));
  return isTrusted ? personsTip : from;
}

async function dropUnacceptableCommits(worktree: Worktree, from: string, rules: AgentCommitRules): Promise<void> {
  const { merging } = worktree.notes;
  const tip = (await worktree.tip()) ?? from;
  // A merge that the writer left unfinished would bring its commits along.
  const incoming = worktree.mergeHead === merging ? null : worktree.mergeHead;
  if (tip === from && !incoming) return;

  const baseTip = rules.baseRef ? await worktree.resolve(`refs/heads/${rules.baseRef}`) : null;
  const known = [from, rules.base, merging, baseTip].filter((commit) => commit !== null);
  const mustBeRemade = await rules.mustBeRemade(from);
  const isAcceptable = async (commit: string): Promise<boolean> =>
    !mustBeRemade &&
    (await areHarmless(worktree, commit, known, rules.secrets)) &&
    !(await addsUnpublishedPointer(worktree, from, commit));

  if (incoming && !(await isAcceptable(incoming))) {
    rmSync(join(worktree.gitDir, 'MERGE_HEAD'));
    await treatRebaseAsMerge(worktree, incoming, rules.baseRef);
  }
  if (tip !== from && !((await worktree.isAncestor(from, tip)) && (await isAcceptable(tip)))) {
    // Some of them may be a person's. With git-crypt, nothing has searched them for decrypted copies.
    if (gitCryptFolder(worktree.location.repo) === null && (await mayBeKept(worktree, tip, known, rules.secrets)))
      await keepAsRef(worktree, tip);
    await returnToBranch(worktree, from);
    await treatRebaseAsMerge(worktree, tip, rules.baseRef);
  }
}
