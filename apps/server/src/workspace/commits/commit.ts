import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitOrder } from '../../core/model/jobs.ts';
import type { CommitResult } from '../../core/model/results.ts';
import { fallbackIdentity, isOn } from '../config.ts';
import { refuseUnencrypted } from '../filters.ts';
import { outputOf } from '../git.ts';
import { gitCryptFolder } from '../git-crypt.ts';
import { reclaimWorktree } from '../outside-changes.ts';
import { findSubmoduleWork, unstageUnpublishedPointers, updateSubmodules } from '../submodules/submodules.ts';
import type { Worktree } from '../worktree.ts';
import { repairDotGitFile } from '../worktree-lifecycle.ts';
import { adoptAgentCommits, convertsUntouchedFile } from './agent-commits.ts';
import { refuseDecryptedCopies } from './decrypted-copies.ts';
import { guardChanges, type KnownSecrets, WorkRefused } from './guard.ts';
import { resumeMerge, untouchedConflicts } from './merging.ts';
import { markProvisional, provisionalCommit, reopenProvisionalCommits } from './provisional.ts';
import { returnToBranch } from './restore.ts';
import { type StagingFilter, stageAll } from './staging.ts';

export type HookVerdict =
  /** `ran`: a hook may have changed files. `replacedMessage`: it refused the first message. */
  | { status: 'accepted'; message: string; ran: boolean; replacedMessage?: true }
  | { status: 'rejected'; output: string; ofMessage: boolean }
  | { status: 'failed'; output: string };

export type Messages = [first: string, ...others: string[]];

export interface CommitHooks {
  /** Whether there is one that could refuse or change a commit. */
  exist(): Promise<boolean>;
  /** If they refuse the first of the messages, the others are tried in turn. */
  before(messages: Messages): Promise<HookVerdict>;
  after(): Promise<void>;
}

export interface CommitOptions {
  base: string;
  hooks: CommitHooks;
  secrets: KnownSecrets;
  timeoutMs: number;
  signOff: boolean;
  /** Once aborted, the work is committed at once, and provisionally if that skips hooks or a signature. */
  finishNow: AbortSignal;
}

type Attempt = Pick<CommitResult, 'status' | 'output' | 'provisional' | 'refusal' | 'replacedMessage'>;

/** A signature that takes longer is waiting for a passphrase that nobody is there to type. */
const SIGNING_TIMEOUT_MS = 20_000;
const UNCHANGED: Attempt = { status: 'unchanged', output: '' };

const committed = (provisional: boolean): Attempt => ({
  status: 'committed',
  output: '',
  ...(provisional && { provisional }),
});

/** As with `git commit --signoff`, which would come too late for the hooks. */
async function signedOff(worktree: Worktree, message: string): Promise<string> {
  const config = fallbackIdentity(await worktree.config());
  const identity = (await worktree.git(['var', 'GIT_COMMITTER_IDENT'], { config })).replace(/(?<=>) \d+ \S+$/, '');
  const trailer = `Signed-off-by: ${identity}`;
  if (message.split('\n').includes(trailer)) return message;
  const endsWithTrailers = /\n\n([\w-]+: .*\n?)+$/.test(message.trimEnd());
  return `${message.trimEnd()}${endsWithTrailers ? '\n' : '\n\n'}${trailer}\n`;
}

/** Commits the index as it is. Returns whether the commit is provisional, as it is if asked for or left unsigned. */
export async function writeCommit(
  worktree: Worktree,
  message: string,
  { finishNow, timeoutMs, secrets, signOff }: CommitOptions,
  { provisional = false } = {},
): Promise<boolean> {
  const settings = await worktree.config();
  const args = ['commit', '--quiet', '--allow-empty', '--cleanup=whitespace', '--file=-'];
  const text = signOff ? await signedOff(worktree, message) : message;
  const options = { input: secrets.scrub(text.replaceAll('\0', '')), config: fallbackIdentity(settings) };
  const signs = isOn(settings, 'commit.gpgsign');
  if (signs && !finishNow.aborted) {
    const limit = Math.min(timeoutMs, SIGNING_TIMEOUT_MS);
    const exit = await worktree.tryGit(args, { ...options, timeoutMs: limit, signal: finishNow });
    if (exit.code === 0) return false;
    if (!finishNow.aborted) outputOf(args, { ...exit, stderr: `The commit could not be signed. ${exit.stderr}` });
    worktree.clearLocks();
  }
  const input = provisional || signs ? await markProvisional(worktree, options.input) : options.input;
  await worktree.index.whileRewritten(() => worktree.git([...args, '--no-gpg-sign'], { ...options, input }));
  return provisional || signs;
}

/** Stages what is to be committed, and says whether there is anything. Throws if the guard refuses it. */
async function stage(worktree: Worktree, options: CommitOptions): Promise<boolean> {
  const guard: StagingFilter = async (changes) => {
    await guardChanges(worktree, changes, options);
    await refuseUnencrypted(worktree, changes);
    await refuseDecryptedCopies(worktree, changes, options.base);
    return changes;
  };
  if (!(await stageAll(worktree, guard))) return worktree.isMerging;
  return !(await unstageUnpublishedPointers(worktree, options.base)) || stage(worktree, options);
}

async function commitInHurry(worktree: Worktree, message: string, options: CommitOptions): Promise<Attempt> {
  const isOnProvisional = (await provisionalCommit(worktree, await worktree.tip(), options.base)) !== null;
  const provisional = isOnProvisional || (await options.hooks.exist());
  return committed(await writeCommit(worktree, message, options, { provisional }));
}

async function attempt(worktree: Worktree, messages: Messages, options: CommitOptions): Promise<Attempt> {
  const { hooks, finishNow } = options;
  const [message] = messages;
  const untouched = await untouchedConflicts(worktree);
  if (untouched.length > 0)
    return { status: 'unresolved', output: `Nobody has resolved the conflict in:\n${untouched.join('\n')}` };
  if (!(await stage(worktree, options))) return UNCHANGED;
  if (finishNow.aborted) return commitInHurry(worktree, message, options);

  const verdict = await hooks.before(messages);
  if (verdict.status === 'failed' && !finishNow.aborted) return verdict;
  if (verdict.status === 'rejected' && !finishNow.aborted) {
    worktree.clearLocks();
    const refusal = { ofMessage: verdict.ofMessage, tree: await worktree.git(['write-tree']) };
    return { status: 'rejected', output: verdict.output, refusal };
  }
  if (verdict.status !== 'accepted' || verdict.ran) {
    worktree.clearLocks();
    if (!(await stage(worktree, options))) return UNCHANGED;
  }
  if (verdict.status !== 'accepted') return commitInHurry(worktree, message, options);
  const provisional = await writeCommit(worktree, verdict.message, options);
  if (!finishNow.aborted) await hooks.after();
  return { ...committed(provisional), ...(verdict.replacedMessage && { replacedMessage: true }) };
}

/** Git leaves submodules where they were when someone rebases, merges or resets. */
async function catchUpSubmodules(worktree: Worktree): Promise<void> {
  const since = worktree.notes.submodulesAt ?? worktree.notes.setup?.at;
  if (since && existsSync(join(worktree.gitDir, 'modules'))) await updateSubmodules(worktree, since);
}

async function messagesToTry(
  worktree: Worktree,
  first: string,
  order: CommitOrder,
  signOff: boolean,
): Promise<Messages> {
  const finish = async (message: string): Promise<string> => (signOff ? signedOff(worktree, message) : message);
  const others = [...new Set(order.otherMessages)].filter((message) => message !== first);
  return [await finish(first), ...(await Promise.all(others.map(finish)))];
}

async function takeInWritersCommits(worktree: Worktree, order: CommitOrder, options: CommitOptions): Promise<void> {
  const { base, secrets, hooks } = options;
  const mustBeRemade = async (from: string): Promise<boolean> =>
    order.replaces !== undefined ||
    options.signOff ||
    // Only a commit that is made here is searched for decrypted copies.
    gitCryptFolder(worktree.location.repo) !== null ||
    (await hooks.exist()) ||
    (await provisionalCommit(worktree, from, base)) !== null ||
    (await convertsUntouchedFile(worktree, from));
  await adoptAgentCommits(worktree, { base, secrets, baseRef: order.baseRef, mustBeRemade });
}

/** Where the branch was when a writer began, or is after one that could not use git, if the run knows another head. */
async function personsHeadOf(worktree: Worktree, { from }: CommitOrder): Promise<string | undefined> {
  const { writer } = worktree.notes;
  const head = writer && (writer.canUseGit ? writer.from : await worktree.tip());
  return head && head !== from ? head : undefined;
}

/** Takes the commits that this one replaces off the branch. Returns the message for it. */
async function reopenReplacedCommits(worktree: Worktree, order: CommitOrder, options: CommitOptions): Promise<string> {
  const { message, from, replaces } = order;
  if (replaces !== undefined && (await worktree.tip()) === from && (await worktree.uncommitted()).length > 0) {
    await returnToBranch(worktree, replaces);
    return message;
  }
  const subject = options.finishNow.aborted ? null : await reopenProvisionalCommits(worktree, options.base);
  return subject === null || order.isWriters ? message : message.replace(/.*/, () => subject);
}

/**
 * Commits whatever is in the worktree. No process of the run may be alive. A failure to commit is returned as a status,
 * not thrown.
 */
export async function commitWork(
  worktree: Worktree,
  order: CommitOrder,
  options: CommitOptions,
): Promise<CommitResult> {
  const { base } = options;
  let parent: string | null = null;
  let startedAtKnownHead = false;
  let personsHead: string | undefined;
  let outcome: Attempt;
  let submodules: CommitResult['submodules'];
  try {
    await reclaimWorktree(worktree, order.from);
    worktree.clearLocks();
    repairDotGitFile(worktree);
    worktree.notes.record({ heldPointers: [] });
    personsHead = await personsHeadOf(worktree, order);
    await takeInWritersCommits(worktree, order, options);
    await catchUpSubmodules(worktree);
    startedAtKnownHead = (await worktree.tip()) === order.from;
    const message = await reopenReplacedCommits(worktree, order, options);
    await resumeMerge(worktree);
    parent = worktree.isMerging ? null : await worktree.tip();
    outcome = await attempt(worktree, await messagesToTry(worktree, message, order, options.signOff), options);
    if (outcome === UNCHANGED && options.finishNow.aborted && (await provisionalCommit(worktree, parent, base)))
      outcome = { ...outcome, provisional: true };
    worktree.notes.record({ submodulesAt: await worktree.tip() });
    submodules = (await findSubmoduleWork(worktree, base)) ?? undefined;
  } catch (error) {
    outcome = { status: error instanceof WorkRefused ? 'refused' : 'failed', output: (error as Error).message };
  }

  const head = (await worktree.tip()) ?? order.from;
  // A commit whose parent is the base is never empty, so git need not be asked in that case.
  const differsFromBase =
    head !== base &&
    ((parent === base && outcome.status === 'committed') ||
      !(await worktree.gitSucceeds(['diff-tree', '--quiet', '-r', '--ignore-submodules=none', base, head])));
  const changes = order.listChangesSince ? await worktree.changes(order.listChangesSince, head) : [];
  const broughtCommits = head !== order.from && !(startedAtKnownHead && parent !== null);
  return {
    ...outcome,
    head,
    differsFromBase,
    changes,
    ...(broughtCommits && { broughtCommits }),
    ...(personsHead && { personsHead }),
    ...(submodules && { submodules }),
  };
}
