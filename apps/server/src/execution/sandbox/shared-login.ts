import {
  closeSync,
  constants,
  type FSWatcher,
  ftruncateSync,
  openSync,
  renameSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Renewal } from '../../engines/engine.ts';
import { readPlainFile } from '../../workspace/files/plain-file.ts';

/**
 * A copy of a CLI's login, in the folder that stands in for the CLI's own. A change of the user's file is carried over
 * at once. Of a change to the copy, only what `renew` accepts is.
 */
export class SharedLogin {
  /** What both files held when they last agreed. */
  private agreed: string | null = null;
  private readonly watchers: FSWatcher[] = [];

  constructor(
    /** With its links resolved. */
    private readonly usersFile: string,
    private readonly confinedFile: string,
    /** A path on the file system of `confinedFile` that no confined process can reach. */
    private readonly draft: string,
    private readonly renew: Renewal,
  ) {}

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
      return;
    }
    // If both have changed, the user's own wins.
    if (users === this.agreed) {
      const renewed = this.renew(users, confined);
      if (renewed === users) return;
      this.writeUsersFile(renewed);
    }
    this.share();
  }

  /** In place, which keeps its owner and mode, and works where the file is a mount. */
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
    writeFileSync(this.draft, this.agreed ?? '', { mode: 0o600 });
    renameSync(this.draft, this.confinedFile);
  }
}
