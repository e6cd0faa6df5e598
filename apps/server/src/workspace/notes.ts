import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { readIfPresent } from './layout.ts';

/** The folder in a worktree through which Countersign and an agent pass files. */
export const EXCHANGE_FOLDER = '.countersign';

const Notes = z.object({
  /** The commit that the branch started from. Null until the files are checked out. */
  base: z.string().nullable().default(null),
  /** The setup that last passed, and at which commit. Null until the worktree is ready for an agent. */
  setup: z
    .object({ commands: z.array(z.string()), at: z.string() })
    .nullable()
    .default(null),
  /** A commit that is being merged into the branch. */
  merging: z.string().nullable().default(null),
  /** Copied files and files that setup created. They are neither committed nor discarded. */
  privatePaths: z.array(z.string()).default([]),
});
type Notes = z.infer<typeof Notes>;

const asPattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`;

/** What Countersign records about a worktree. The file is in the home, out of reach of agents and of git. */
export class WorktreeNotes {
  /** False for a worktree that was never begun, or whose notes were lost. */
  readonly exist: boolean;
  private notes: Notes;
  private private: Set<string>;

  constructor(private readonly file: string) {
    const text = readIfPresent(file);
    this.exist = Boolean(text);
    this.notes = Notes.parse(JSON.parse(text || '{}'));
    this.private = new Set([EXCHANGE_FOLDER, ...this.notes.privatePaths]);
  }

  private get excludes(): string {
    return `${this.file}.excludes`;
  }

  get base(): Notes['base'] {
    return this.notes.base;
  }

  get setup(): Notes['setup'] {
    return this.notes.setup;
  }

  get merging(): Notes['merging'] {
    return this.notes.merging;
  }

  record(change: Partial<Notes>): void {
    this.notes = { ...this.notes, ...change };
    this.private = new Set([EXCHANGE_FOLDER, ...this.notes.privatePaths]);
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(`${this.file}.new`, JSON.stringify(this.notes));
    renameSync(`${this.file}.new`, this.file);
  }

  /**
   * Adds paths for git to ignore. Our list replaces the user's global ignore file, so `userExcludes`, its text, is
   * copied in.
   */
  makePrivate(paths: string[], userExcludes: string): void {
    const privatePaths = [...new Set([...this.notes.privatePaths, ...paths])];
    writeFileSync(this.excludes, [userExcludes, ...privatePaths.map(asPattern), ''].join('\n'));
    this.record({ privatePaths });
  }

  erase(): void {
    for (const file of [this.file, this.excludes]) rmSync(file, { force: true });
  }

  isPrivate(path: string): boolean {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (this.private.has(path.slice(0, end))) return true;
    }
    return false;
  }

  gitSettings(): string[] {
    return this.notes.privatePaths.length > 0 ? [`core.excludesFile=${this.excludes}`] : [];
  }
}
