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

/** As it starts, opencode adds `$schema` to these. */
const SETTINGS = ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'];
/** It also installs the package that plugins import, which makes or changes these. */
const MANIFESTS = ['.opencode/package.json', '.opencode/package-lock.json'];
const MAX_BYTES = 16 << 20;

interface SavedFile {
  path: string;
  inode: number;
  content: Buffer;
}

function resolved(path: string): string | null {
  try {
    return realpathSync(path);
  } catch {
    // It is missing, or a link that leads nowhere, so opencode cannot read it either.
    return null;
  }
}

function save(path: string): SavedFile[] {
  const entry = statSync(path);
  return entry.isFile() && entry.size <= MAX_BYTES ? [{ path, inode: entry.ino, content: readFileSync(path) }] : [];
}

/** The repository's plugins are running by now, and could have put a link in the file's place. */
function writeBack({ path, inode, content }: SavedFile): void {
  if (resolved(path) !== path) return;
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

/**
 * A repository's opencode settings, as they were before opencode started. They are put back before the model is given
 * its brief, so whatever changes after that is the writer's own work.
 */
export class ProjectSettings {
  private readonly saved: SavedFile[];
  private readonly missing: string[];

  constructor(worktree: string) {
    const root = resolved(worktree) ?? worktree;
    this.saved = [...SETTINGS, ...MANIFESTS]
      .flatMap((name) => resolved(join(root, name)) ?? [])
      .filter((path) => path.startsWith(`${root}/`))
      .flatMap(save);
    this.missing = MANIFESTS.map((name) => join(root, name)).filter((path) => resolved(path) === null);
  }

  restore(): void {
    try {
      for (const file of this.saved) writeBack(file);
      for (const path of this.missing) if (resolved(path) === path) rmSync(path);
    } catch (error) {
      throw new Error(`opencode's changes to its settings could not be undone: ${(error as Error).message}`);
    }
  }
}
