// A CLI may edit a repository's files as it starts. They are put back before the model is given its brief, so whatever
// changes after that is the writer's own work. What to put back is on disk, in case the runner dies in between.
import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readJson } from '../../../workspace/files/json-file.ts';

const MAX_BYTES = 16 << 20;

/** `was` is null for a file that was missing. */
const SavedFile = z.object({ path: z.string(), was: z.object({ inode: z.number(), base64: z.string() }).nullable() });
type SavedFile = z.infer<typeof SavedFile>;

const recordIn = (stepFolder: string): string => join(stepFolder, 'before-start-up.json');

function resolved(path: string): string | null {
  try {
    return realpathSync(path);
  } catch {
    // It is missing, or a link that leads nowhere, so the CLI cannot read it either.
    return null;
  }
}

function save(root: string, name: string): SavedFile[] {
  const path = resolved(join(root, name));
  if (path === null) return [{ path: join(root, name), was: null }];
  const entry = statSync(path);
  if (!path.startsWith(`${root}/`) || !entry.isFile() || entry.size > MAX_BYTES) return [];
  return [{ path, was: { inode: entry.ino, base64: readFileSync(path, 'base64') } }];
}

/** The repository's plugins are running by now, and could have put a link in the file's place. */
function writeBack(path: string, inode: number, content: Buffer): void {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { ino, size } = fstatSync(file);
    if (ino !== inode || (size === content.length && readFileSync(file).equals(content))) return;
  } finally {
    closeSync(file);
  }
  const target = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  try {
    if (fstatSync(target).ino !== inode) return;
    writeFileSync(target, content);
    ftruncateSync(target, content.length);
  } finally {
    closeSync(target);
  }
}

export function saveBeforeStartUp(stepFolder: string, worktree: string, names: string[]): void {
  const root = realpathSync(worktree);
  writeFileSync(recordIn(stepFolder), JSON.stringify(names.flatMap((name) => save(root, name))), { mode: 0o600 });
}

/** Has no effect a second time. A file that was written after `until` is a person's work, and is left as it is. */
export function undoStartUpEdits(stepFolder: string, until = Number.POSITIVE_INFINITY): void {
  const record = recordIn(stepFolder);
  try {
    for (const { path, was } of z.array(SavedFile).catch([]).parse(readJson(record))) {
      if (resolved(path) !== path || statSync(path).mtimeMs > until) continue;
      if (was) writeBack(path, was.inode, Buffer.from(was.base64, 'base64'));
      else rmSync(path);
    }
  } catch (error) {
    throw new Error(`What the agent's CLI changed as it started could not be undone: ${(error as Error).message}`);
  } finally {
    rmSync(record, { force: true });
  }
}
