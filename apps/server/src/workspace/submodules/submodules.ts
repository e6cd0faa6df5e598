// A run commits only a submodule's pointer. This finds work inside a submodule, which no commit of the run can hold,
// and pointers that nobody else could follow.

import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { SubmoduleWork } from '../../core/model/results.ts';
import { sha256 } from '../../hash.ts';
import { removeTreeSync } from '../files/folders.ts';
import { readPlainFile } from '../files/plain-file.ts';
import { decodePath } from '../files/raw-paths.ts';
import { GITLINK, parseChanges, type TreeChange } from '../git-output.ts';
import { SetupFailure } from '../setup/setup-failure.ts';
import { Worktree } from '../worktree.ts';
import { fetchSubmodules } from './fetch.ts';

const LISTED = 50;
const FETCH_TIMEOUT_MS = 120_000;
const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', 'origin'];
/** Tags go under `refs/remotes` too, where they cannot be taken for tags that were made here. */
const PUBLISHED_REFS = ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/remotes/origin-tags/*'];

/** Null where there is no submodule at the path. */
interface PointerChange {
  path: string;
  before: string | null;
  after: string | null;
}

/** The pointers among the changes that a git command lists. `args` ends with its commits. */
async function pointerChanges(worktree: Worktree, [command = '', ...args]: string[]): Promise<PointerChange[]> {
  const options = ['-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];
  const output = await worktree.git([command, ...options, ...args, '--']);
  const pointerOf = ({ mode, id }: TreeChange['after']): string | null => (mode === GITLINK ? id : null);
  return parseChanges(output)
    .filter(({ status }) => status !== 'U')
    .map(({ before, after }) => ({ path: after.path, before: pointerOf(before), after: pointerOf(after) }))
    .filter(({ before, after }) => before !== null || after !== null);
}

const stagedSince = (worktree: Worktree, commit: string): Promise<PointerChange[]> =>
  pointerChanges(worktree, ['diff-index', '--cached', commit]);

/** From each submodule's path to its commit, as staged. */
async function pointersIn(worktree: Worktree): Promise<Map<string, string>> {
  const pointers = (await worktree.index.specialEntries()).filter(({ mode }) => mode === GITLINK);
  return new Map(pointers.map(({ rawPath, id }) => [decodePath(rawPath), id]));
}

export const hasSubmodules = async (worktree: Worktree): Promise<boolean> => (await pointersIn(worktree)).size > 0;

const pointerAt = async (worktree: Worktree, commit: string, path: string): Promise<string | null> =>
  (await worktree.git(['ls-tree', commit, '--', `:(literal)${path}`])).match(/^160000 commit (\w+)/)?.[1] ?? null;

function entriesOf({ path: root }: Worktree, path: string): string[] {
  const folder = join(root, path);
  return existsSync(folder) && lstatSync(folder).isDirectory() ? readdirSync(folder) : [];
}

/**
 * The submodule at `path`, if git itself checked it out. Git is run in no other, as an agent can write a repository's
 * settings unless they are inside the worktree's own git folder.
 */
function openSubmodule(worktree: Worktree, path: string): Worktree | null {
  const folder = join(worktree.path, path);
  const target = readPlainFile(join(folder, '.git'))?.match(/^gitdir: (.+)/)?.[1];
  if (!target || !existsSync(resolve(folder, target)) || realpathSync(folder) !== folder) return null;
  const gitDir = realpathSync(resolve(folder, target));
  if (!gitDir.startsWith(join(realpathSync(worktree.gitDir), 'modules/'))) return null;
  const location = { ...worktree.location, path: folder, commonDir: gitDir, notesFile: join(gitDir, 'no-notes') };
  return new Worktree(location, gitDir);
}

/** The worktree, and each submodule in it at any depth that git may be run in. */
export async function withSubmodules(worktree: Worktree): Promise<Worktree[]> {
  const all = [worktree];
  for (const each of all)
    for (const path of (await pointersIn(each)).keys()) all.push(...[openSubmodule(each, path) ?? []].flat());
  return all;
}

/** Checks out the submodules whose folders are empty. The others may hold work, or an agent's own `.git`. */
export async function fetchMissingSubmodules(worktree: Worktree, signal: AbortSignal): Promise<void> {
  const missing = [...(await pointersIn(worktree)).keys()].filter((path) => entriesOf(worktree, path).length === 0);
  if (missing.length > 0) await fetchSubmodules(worktree, signal, missing);
}

/** Whether the submodule's remote has the commit. */
async function isPublished(worktree: Worktree, path: string, commit: string): Promise<boolean> {
  if (entriesOf(worktree, path).length === 0) {
    try {
      await fetchSubmodules(worktree, undefined, [path]);
    } catch (error) {
      if (error instanceof SetupFailure) return false;
      throw error;
    }
  }
  const submodule = openSubmodule(worktree, path);
  if (!submodule) return false;
  const isOnRemote = async (): Promise<boolean> => {
    const { code, stdout } = await submodule.tryGit(['rev-list', '-1', commit, '--not', '--remotes']);
    return code === 0 && stdout.length === 0;
  };
  if (await isOnRemote()) return true;
  // It may have been pushed from elsewhere. A remote that cannot be reached leaves the answer at no.
  await submodule.tryGit([...FETCH, ...PUBLISHED_REFS], { timeoutMs: FETCH_TIMEOUT_MS });
  return isOnRemote();
}

/** Those of the changes that point to a commit which neither the submodule's remote nor one of `known` has. */
async function unpublished(worktree: Worktree, changes: PointerChange[], known: string[]): Promise<PointerChange[]> {
  const found: PointerChange[] = [];
  for (const change of changes) {
    const { path, after } = change;
    if (after === null) continue;
    const pointers = await Promise.all(known.map((commit) => pointerAt(worktree, commit, path)));
    if (!pointers.includes(after) && !(await isPublished(worktree, path, after))) found.push(change);
  }
  return found;
}

/** Whether one of the commits after `from`, up to `tip`, points to a commit that exists only here. */
export async function addsUnpublishedPointer(worktree: Worktree, from: string, tip: string): Promise<boolean> {
  const log = ['log', '--first-parent', '--no-merges', '--format=', '--no-show-signature', `${from}..${tip}`];
  return (await unpublished(worktree, await pointerChanges(worktree, log), [from])).length > 0;
}

/** Takes pointers to commits that exist only here out of the index. Returns whether there were any. */
export async function unstageUnpublishedPointers(worktree: Worktree, base: string): Promise<boolean> {
  if (!(await hasSubmodules(worktree))) return false;
  const incoming = worktree.isMerging ? ['MERGE_HEAD'] : [];
  const changes = await unpublished(worktree, await stagedSince(worktree, 'HEAD'), [base, ...incoming]);
  if (changes.length === 0) return false;
  await worktree.git([
    'reset',
    '--quiet',
    incoming[0] ?? 'HEAD',
    '--',
    ...changes.map(({ path }) => `:(literal)${path}`),
  ]);
  // A repository that was added without being declared is no submodule, so its files are committed like any others.
  const declared = readPlainFile(join(worktree.path, '.gitmodules')) ?? '';
  const held = changes.filter(({ path, before }) => before !== null || declared.includes(path));
  worktree.notes.record({ heldPointers: [...worktree.notes.heldPointers, ...held.map(({ path }) => path)] });
  return true;
}

/** A change inside a submodule. `path` is from the top of the run's worktree. */
interface Leftover {
  submodule: string;
  what: string;
  /** Null for a commit. */
  path: string | null;
}

async function leftoversIn(
  parent: Worktree,
  path: string,
  pointer: string | null,
  prefix: string,
): Promise<Leftover[]> {
  const name = `${prefix}${path}`;
  const file = (mark: string, inner: string): Leftover => ({
    submodule: name,
    what: `${mark} ${inner}`,
    path: `${name}/${inner}`.replace(/\/$/, ''),
  });
  const submodule = openSubmodule(parent, path);
  if (!submodule) return entriesOf(parent, path).map((entry) => file('??', entry));

  const found = (await submodule.status()).map((entry) => file(`${entry.staged}${entry.unstaged}`.trim(), entry.path));
  const known = ['--remotes', '--tags', ...(pointer ? [pointer] : [])];
  const log = ['log', `-${LISTED}`, '--format=%h %s', '--no-show-signature', '--ignore-missing', '--all', '--not'];
  for (const commit of (await submodule.git([...log, ...known])).split('\n').filter(Boolean))
    found.push({ submodule: name, what: `unpushed commit ${commit}`, path: null });
  for (const [inner, commit] of await pointersIn(submodule))
    found.push(...(await leftoversIn(submodule, inner, commit, `${name}/`)));
  return found;
}

async function leftoversOf(worktree: Worktree, pointers: Map<string, string>): Promise<Leftover[]> {
  const { notes } = worktree;
  const found: Leftover[] = [];
  for (const path of new Set([...pointers.keys(), ...notes.heldPointers])) {
    const inside = await leftoversIn(worktree, path, pointers.get(path) ?? null, '');
    const isNamed = inside.some((leftover) => leftover.path === null);
    if (notes.heldPointers.includes(path) && !isNamed)
      inside.push({ submodule: path, what: 'is at a commit that its remote does not have', path: null });
    found.push(...inside.filter((leftover) => leftover.path === null || !notes.isPrivate(leftover.path)));
  }
  return found;
}

/** The changed and new files inside submodules, by their paths in the worktree. */
export async function filesChangedInSubmodules(worktree: Worktree): Promise<string[]> {
  return (await leftoversOf(worktree, await pointersIn(worktree))).flatMap(({ path }) => path ?? []);
}

/** What the submodules hold that would not be delivered with the branch, or null if nothing. */
export async function findSubmoduleWork(worktree: Worktree, base: string): Promise<SubmoduleWork | null> {
  const pointers = await pointersIn(worktree);
  if (pointers.size === 0 && worktree.notes.heldPointers.length === 0) return null;
  const committed = await pointerChanges(worktree, ['diff-tree', '-r', base, 'HEAD']);
  // Until a merge is concluded, HEAD lacks the base's own changes.
  const dangling = worktree.isMerging ? [] : await unpublished(worktree, committed, []);
  const leftovers = await leftoversOf(worktree, pointers);
  const lines = [
    ...dangling.map(({ path, after }) => `${path}: the branch points to ${after}, which its remote does not have`),
    ...leftovers.map(({ submodule, what }) => `${submodule}: ${what}`),
  ];
  if (lines.length === 0) return null;

  const stamps = leftovers.map(({ path }) => path && worktree.stampOf(path));
  const more = lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [];
  return {
    paths: [...new Set([...dangling.map(({ path }) => path), ...leftovers.map(({ submodule }) => submodule)])],
    listing: [...lines.slice(0, LISTED), ...more].join('\n'),
    fingerprint: sha256(JSON.stringify([lines, stamps])),
    isCommitted: dangling.length > 0,
  };
}

/**
 * Checks out the submodules' new commits, where their pointers have changed since `since`. A submodule left at its old
 * commit would be committed as a revert. Work inside one is carried along, or else git refuses.
 */
export async function updateSubmodules(worktree: Worktree, since: string): Promise<void> {
  for (const { path, before, after } of await stagedSince(worktree, since)) {
    const submodule = openSubmodule(worktree, path);
    if (!submodule) {
      if (after && entriesOf(worktree, path).length === 0) await fetchSubmodules(worktree, undefined, [path]);
      continue;
    }
    // Someone may have checked out another commit in it on purpose.
    if (before === null || (await submodule.resolve('HEAD')) !== before) continue;
    if (after) await moveSubmodule(submodule, before, after);
    else await removeSubmodule(worktree, path, before);
  }
}

async function moveSubmodule(submodule: Worktree, from: string, to: string): Promise<void> {
  for (const wanted of [PUBLISHED_REFS, [to]]) {
    if (!(await submodule.resolve(to))) await submodule.tryGit([...FETCH, ...wanted], { timeoutMs: FETCH_TIMEOUT_MS });
  }
  if (!(await submodule.resolve(to)))
    throw new SetupFailure(
      `The submodule ${submodule.path} is to be at ${to}, which could not be fetched. Push that commit.`,
    );
  await submodule.git(['checkout', '--quiet', '--detach', to]);
  await updateSubmodules(submodule, from);
}

/** Git leaves the folder of a submodule that is gone, and its files would be committed as the project's own. */
async function removeSubmodule(worktree: Worktree, path: string, pointer: string): Promise<void> {
  // Its files have been staged in its place on purpose.
  if (await worktree.git(['ls-files', '--', `:(literal)${path}`])) return;
  const leftovers = await leftoversIn(worktree, path, pointer, '');
  if (leftovers.some((leftover) => leftover.path === null || !worktree.notes.isPrivate(leftover.path)))
    throw new Error(
      `The branch no longer has the submodule ${path}, which holds work. Move its folder out of ${worktree.path}.`,
    );
  removeTreeSync(join(worktree.path, path));
}
