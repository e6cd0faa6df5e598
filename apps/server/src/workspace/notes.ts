import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { readState, saveState } from './files/state-file.ts';

/** The folder in a worktree through which Countersign and an agent pass files. */
export const EXCHANGE_FOLDER = '.countersign';
/** Begins the name of each folder with the edits that a setup has overwritten. */
export const OVERWRITTEN_EDITS = `${EXCHANGE_FOLDER}/setup-`;

const Notes = z.object({
  /** The commit that the branch started from. Null until the files are checked out. */
  base: z.string().nullable().default(null),
  /** The commit of the base branch that `base` is made from, if that was looked up when work started. */
  forkPoint: z.string().nullable().default(null),
  /** The setup that last passed, and at which commit. Null until the worktree is ready for an agent. */
  setup: z
    .object({ commands: z.array(z.string()), at: z.string() })
    .nullable()
    .default(null),
  /** A commit that is being merged into the branch. */
  merging: z.string().nullable().default(null),
  /** The files of that merge's conflicts that got no markers, each with its stamp as git left it. */
  unmarkedConflicts: z.array(z.tuple([z.string(), z.string()])).default([]),
  /** The commit of a merge that Countersign began, or a writer left, for the next commit to conclude. */
  ownMerge: z.string().nullable().default(null),
  /**
   * From a writer's start until what it did with git has been dealt with: the branch's tip and the length of HEAD's log
   * when it began. At any other time, what is done with git in the worktree is a person's doing.
   */
  writer: z
    .object({
      from: z.string(),
      logLength: z.number(),
      /** False in the sandbox, where git's folder is read-only. Whatever is done with git meanwhile is then a person's. */
      canUseGit: z.boolean().default(true),
      /** False while its call lasts, and after one that died with its runner. */
      hasEnded: z.boolean().default(false),
      /** When it last moved HEAD or began an operation, if that is known. Any later use of git is a person's. */
      lastGitUse: z.number().nullable().default(null),
      /** Where it left the branch, once it has ended. */
      lastTip: z.string().nullish(),
      /** The branch's tip as a person left it, who committed after the writer had ended. */
      personsTip: z.string().nullish(),
    })
    .nullable()
    .default(null),
  /** When the first writer started, in milliseconds since 1970. */
  firstWriterAt: z.number().nullable().default(null),
  /** The commit for which the submodules were last checked out. */
  submodulesAt: z.string().nullable().default(null),
  /** Submodules at a commit that exists only here. The last commit left their pointers out. */
  heldPointers: z.array(z.string()).default([]),
  /** Lost files are being checked out again. If that is cut short, those still missing are no deletions. */
  isRefilling: z.boolean().default(false),
  /** Files that git may have removed and not written again, with one character for each byte of a path. */
  unwritten: z.array(z.string()).default([]),
  /** What setup had made is gone: the files were lost and checked out again, or the packages were freed. */
  needsSetup: z.boolean().default(false),
  /** While setup runs, the paths that were uncommitted when it began. */
  editsBeforeSetup: z.array(z.string()).nullable().default(null),
  /** Copied files and files that setup created. They are neither committed nor discarded. */
  privatePaths: z.array(z.string()).default([]),
  /** Private paths that appeared while setup ran, and that a person may have made. */
  unclaimedPaths: z.array(z.string()).default([]),
  /** The copied files that may hold secrets, each with its stamp as it was copied. */
  copies: z.array(z.tuple([z.string(), z.string()])).default([]),
  /** The commit that keeps this worktree's refused work, for another worker to go on from. */
  keptWork: z.string().nullable().default(null),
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
    const saved = readState(file);
    this.exist = saved !== null;
    this.notes = Notes.parse(saved ?? {});
    this.private = new Set([EXCHANGE_FOLDER, ...this.notes.privatePaths]);
  }

  private get excludes(): string {
    return `${this.file}.excludes`;
  }

  get base(): Notes['base'] {
    return this.notes.base;
  }

  get forkPoint(): Notes['forkPoint'] {
    return this.notes.forkPoint;
  }

  get setup(): Notes['setup'] {
    return this.notes.setup;
  }

  get merging(): Notes['merging'] {
    return this.notes.merging;
  }

  get unmarkedConflicts(): Notes['unmarkedConflicts'] {
    return this.notes.unmarkedConflicts;
  }

  get ownMerge(): Notes['ownMerge'] {
    return this.notes.ownMerge;
  }

  get writer(): Notes['writer'] {
    return this.notes.writer;
  }

  get firstWriterAt(): Notes['firstWriterAt'] {
    return this.notes.firstWriterAt;
  }

  get submodulesAt(): Notes['submodulesAt'] {
    return this.notes.submodulesAt;
  }

  get heldPointers(): Notes['heldPointers'] {
    return this.notes.heldPointers;
  }

  get isRefilling(): Notes['isRefilling'] {
    return this.notes.isRefilling;
  }

  get unwritten(): Notes['unwritten'] {
    return this.notes.unwritten;
  }

  get needsSetup(): Notes['needsSetup'] {
    return this.notes.needsSetup;
  }

  get editsBeforeSetup(): Notes['editsBeforeSetup'] {
    return this.notes.editsBeforeSetup;
  }

  get privatePaths(): Notes['privatePaths'] {
    return this.notes.privatePaths;
  }

  get unclaimedPaths(): Notes['unclaimedPaths'] {
    return this.notes.unclaimedPaths;
  }

  get copies(): Notes['copies'] {
    return this.notes.copies;
  }

  get keptWork(): Notes['keptWork'] {
    return this.notes.keptWork;
  }

  record(change: Partial<Notes>): void {
    this.notes = { ...this.notes, ...change };
    this.private = new Set([EXCHANGE_FOLDER, ...this.notes.privatePaths]);
    mkdirSync(dirname(this.file), { recursive: true });
    saveState(this.file, this.notes);
  }

  /** Forgets all that was noted about the files. A merge that is owed stays owed. */
  reset(): void {
    this.record(Notes.parse({ merging: this.notes.merging }));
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
