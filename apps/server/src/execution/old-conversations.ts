// Removes the conversations that Countersign keeps in agent CLIs' folders, under names of its own.
import { join } from 'node:path';
import type { AgentSettings } from '@countersign/shared';
import { nameOfWorktree } from '../engines/launch.ts';
import { ENGINES, engineOf } from '../engines/registry.ts';
import type { Home } from '../home.ts';
import { checkoutPaths } from '../workspace/clean-checkout.ts';
import { removeTree } from '../workspace/files/folders.ts';
import { lastChangeIn } from '../workspace/files/inventory.ts';
import { entriesOf } from './sandbox/paths.ts';

/** The user's other homes keep theirs in the same folders, and a short period here says nothing about those. */
const KEPT_AT_LEAST_MS = 30 * 86_400_000;
const NAME_OF_WORKTREE = /^[0-9a-f]{16}$/;

const childrenOf = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));

/** Those of a worktree or clean checkout that is still in the home stay. `isDue` is given the time of the last change. */
export async function removeOldConversations(
  home: Home,
  env: NodeJS.ProcessEnv,
  agents: AgentSettings[],
  isDue: (usedAt: number) => boolean,
): Promise<void> {
  const clis = [
    ...Object.values(ENGINES).map(({ files }) => ({ files, env })),
    ...agents.map((agent) => ({ files: engineOf(agent).files, env: { ...env, ...agent.env } })),
  ];
  const folders = clis.flatMap(({ files, env }) =>
    files?.ownConversations ? join(files.folder(env), files.ownConversations) : [],
  );
  const worktrees = [
    ...childrenOf(home.worktrees),
    ...childrenOf(home.checkouts).map((each) => checkoutPaths(each).path),
  ];
  const inUse = new Set(worktrees.map(nameOfWorktree));
  for (const folder of new Set(folders)) {
    for (const entry of entriesOf(folder)) {
      if (!entry.isDirectory() || !NAME_OF_WORKTREE.test(entry.name) || inUse.has(entry.name)) continue;
      const usedAt = await lastChangeIn(join(folder, entry.name));
      if (Date.now() - usedAt > KEPT_AT_LEAST_MS && isDue(usedAt)) await removeTree(join(folder, entry.name));
    }
  }
}
