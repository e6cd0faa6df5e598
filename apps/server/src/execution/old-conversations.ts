// Removes the conversations that Countersign keeps in agent CLIs' folders, under names of its own.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentSettings } from '@countersign/shared';
import { nameOfWorktree } from '../engines/launch.ts';
import { ENGINES, engineOf } from '../engines/registry.ts';
import { hasCode } from '../error-code.ts';
import type { Home } from '../home.ts';
import { checkoutPaths } from '../workspace/clean-checkout.ts';
import { removeTree } from '../workspace/files/folders.ts';
import { lastChangeIn } from '../workspace/files/inventory.ts';
import { entriesOf, entryAt } from './sandbox/paths.ts';

/** The user's other homes keep theirs in the same folders, and a short period here says nothing about those. */
const KEPT_AT_LEAST_MS = 30 * 86_400_000;
const NAME_OF_WORKTREE = /^[0-9a-f]{16}$/;
/** Ends the name of an empty file beside a folder that is never removed. All the user's homes see it there. */
const KEEP = '.keep';

const childrenOf = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));

/** The folders that hold a folder of conversations for each worktree. */
function ownFolders(env: NodeJS.ProcessEnv, agents: AgentSettings[]): Set<string> {
  const clis = [
    ...Object.values(ENGINES).map(({ files }) => ({ files, env })),
    ...agents.map((agent) => ({ files: engineOf(agent).files, env: { ...env, ...agent.env } })),
  ];
  const folders = clis.flatMap(({ files, env }) =>
    files?.ownConversations ? join(files.folder(env), files.ownConversations) : [],
  );
  return new Set(folders);
}

/** Null if another pruning has removed it meanwhile. */
const lastUseOf = (folder: string): Promise<number | null> =>
  lastChangeIn(folder).catch((error) => {
    if (hasCode(error, 'ENOENT')) return null;
    throw error;
  });

/** Spares a worktree's conversations for good, as a person is about to add to them. */
export function keepConversations(worktree: string, env: NodeJS.ProcessEnv, agents: AgentSettings[]): void {
  for (const folder of ownFolders(env, agents)) {
    const path = join(folder, nameOfWorktree(worktree));
    if (entryAt(path) && !entryAt(`${path}${KEEP}`)) writeFileSync(`${path}${KEEP}`, '');
  }
}

/** Those of a worktree or clean checkout that is still in the home stay. `isDue` is given the time of the last change. */
export async function removeOldConversations(
  home: Home,
  env: NodeJS.ProcessEnv,
  agents: AgentSettings[],
  isDue: (usedAt: number) => boolean,
): Promise<void> {
  const worktrees = [
    ...childrenOf(home.worktrees),
    ...childrenOf(home.checkouts).map((each) => checkoutPaths(each).path),
  ];
  const inUse = new Set(worktrees.map(nameOfWorktree));
  for (const folder of ownFolders(env, agents)) {
    for (const entry of entriesOf(folder)) {
      if (!entry.isDirectory() || !NAME_OF_WORKTREE.test(entry.name) || inUse.has(entry.name)) continue;
      const path = join(folder, entry.name);
      const usedAt = entryAt(`${path}${KEEP}`) ? null : await lastUseOf(path);
      if (usedAt !== null && Date.now() - usedAt > KEPT_AT_LEAST_MS && isDue(usedAt)) await removeTree(path);
    }
  }
}
