import {
  closeSync,
  constants,
  type FSWatcher,
  ftruncateSync,
  linkSync,
  openSync,
  renameSync,
  rmSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { basename, dirname } from 'node:path';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import { entryAt } from './paths.ts';

/**
 * A CLI's login, in the folder that stands in for the CLI's own. It is a hard link to the user's file, so a write to
 * either is a write to both. A CLI may instead replace the file, inside the sandbox or outside it; then the new login
 * is carried over, and the link is made again. Between two file systems every change is carried over so. With
 * `renew`, the confined file is always a copy, and only what that accepts of a change is carried over.
 */
export class SharedLogin {
  /** What both files held when they last agreed. */
  private agreed: string | null = null;
  private isLinkable: boolean;
  private readonly watchers: FSWatcher[] = [];

  constructor(
    /** With its links resolved. */
    private readonly usersFile: string,
    private readonly confinedFile: string,
    /** A path on the file system of `confinedFile` that no confined process can reach. */
    private readonly draft: string,
    private readonly renew?: (users: string, changed: string) => string,
  ) {
    this.isLinkable = renew === undefined;
  }

  /** Keeps the two files the same until `close`. */
  open(report: (error: Error) => void): void {
    for (const file of [this.usersFile, this.confinedFile]) {
      const onChange = (_: string, name: string | null): void => {
        try {
          if (name === basename(file)) this.reconcile();
        } catch (error) {
          report(error as Error);
        }
      };
      this.watchers.push(watch(dirname(file), { persistent: false }, onChange).on('error', report));
    }
    this.share();
  }

  close(): void {
    for (const watcher of this.watchers) watcher.close();
    this.reconcile();
  }

  private reconcile(): void {
    const [users, confined] = [readPlainFile(this.usersFile), readPlainFile(this.confinedFile)];
    // An empty file is being written right now. A login that is gone on either side is not brought back or passed on.
    if (!users || !confined) return;
    if (users === confined) {
      this.agreed = users;
      if (this.isLinkable && !this.isLinked) this.share();
      return;
    }
    if (this.isLinked) return;
    // If both have changed, the user's own wins.
    if (users === this.agreed) {
      const renewed = this.renew?.(users, confined) ?? confined;
      if (renewed === users) return;
      this.writeUsersFile(renewed);
    }
    this.share();
  }

  private get isLinked(): boolean {
    return this.isLinkable && entryAt(this.usersFile)?.ino === entryAt(this.confinedFile)?.ino;
  }

  /** In place, so that the links of other agents see it too. */
  private writeUsersFile(text: string): void {
    const file = openSync(this.usersFile, constants.O_WRONLY);
    try {
      writeFileSync(file, text);
      ftruncateSync(file, Buffer.byteLength(text));
    } finally {
      closeSync(file);
    }
  }

  private share(): void {
    this.agreed = readPlainFile(this.usersFile);
    rmSync(this.draft, { force: true });
    try {
      if (this.isLinkable) linkSync(this.usersFile, this.draft);
    } catch (error) {
      if (!['EXDEV', 'EPERM', 'ENOTSUP'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      this.isLinkable = false;
    }
    if (!this.isLinkable) writeFileSync(this.draft, this.agreed ?? '', { mode: 0o600 });
    renameSync(this.draft, this.confinedFile);
  }
}
