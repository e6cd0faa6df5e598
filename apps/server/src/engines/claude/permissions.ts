// Even with `acceptEdits`, Claude Code asks before it edits files such as `.npmrc` or those in `.husky/`. With nobody to
// answer, it would leave the edit out and still report success.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { entryAt } from '../../execution/sandbox/paths.ts';
import type { PermissionRequest } from './events.ts';

type PermissionAnswer = { behavior: 'allow'; updatedInput: object } | { behavior: 'deny'; message: string };

const EDITING_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];

/** Where a write to the path would land. Null past a link that leads nowhere, as the write would create its target. */
function destinationOf(path: string): string | null {
  if (existsSync(path)) return realpathSync(path);
  if (entryAt(path)) return null;
  const folder = destinationOf(dirname(path));
  return folder && join(folder, basename(path));
}

function isFileOfWorktree(path: string, worktree: string): boolean {
  // The CLI would take it for the user's home.
  if (path.startsWith('~')) return false;
  const destination = destinationOf(resolve(worktree, path));
  if (destination === null) return false;
  const inside = relative(realpathSync(worktree), destination);
  return !isAbsolute(inside) && !inside.split(sep).some((name) => name === '..' || name.toLowerCase() === '.git');
}

/** Allows an edit of the worktree's own files, unless one of the user's rules says to ask. */
export function answerTo(request: PermissionRequest, worktree: string): PermissionAnswer {
  const { tool_name: tool, input, decision_reason_type: reason } = request;
  const path = input.file_path ?? input.notebook_path;
  const isEdit = EDITING_TOOLS.includes(tool) && typeof path === 'string';
  return isEdit && reason !== 'rule' && isFileOfWorktree(path, worktree)
    ? { behavior: 'allow', updatedInput: input }
    : { behavior: 'deny', message: 'Nobody is here to allow this. Go on without it, and say so in your answer.' };
}
