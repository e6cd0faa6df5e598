import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { CallContext, CliFiles } from '../../engines/engine.ts';
import { removeTree } from '../../workspace/files/folders.ts';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import type { Grants } from './confinement.ts';
import { entriesOf, entryAt, realPath } from './paths.ts';
import { SharedLogin } from './shared-login.ts';

/** The name of the stand-in within a step's folder. */
export const CLI_FOLDER = 'cli';

/** The files in which hooks and MCP servers are named. */
const NAMES_PROGRAMS = /\/(settings\.json|hooks\.json|config\.toml)$/;

/** The path, and those of its entries that are links, as a manager of dotfiles makes them. */
const withLinks = (path: string): string[] => [
  path,
  ...entriesOf(path).flatMap((entry) => (entry.isSymbolicLink() ? join(path, entry.name) : [])),
];

/**
 * Stands in for a CLI's own folder, such as `~/.claude`, during one confined call. The user's settings are in it
 * read-only, the login is kept in step with the user's, and the call's conversations last. All else that is written there is thrown
 * away, so no settings or instructions can be left for the user or for another agent.
 */
export class CliFolder {
  private readonly logins: SharedLogin[] = [];
  private readonly root: string;

  constructor(
    stepFolder: string,
    private readonly files: CliFiles,
    private readonly call: CallContext,
  ) {
    this.root = join(stepFolder, CLI_FOLDER);
  }

  open(report: (error: Error) => void): Grants {
    const { files, call } = this;
    const usersFolder = files.folder(call.env);
    const standIn = join(this.root, 'folder');
    mkdirSync(standIn, { recursive: true, mode: 0o700 });
    for (const [name, renew] of Object.entries(files.logins)) {
      const usersFile = realPath(join(usersFolder, name));
      if (!entryAt(usersFile)?.isFile()) continue;
      const login = new SharedLogin(usersFile, join(standIn, name), join(this.root, name), renew);
      this.logins.push(login);
      login.open(report);
    }
    const settings = entriesOf(usersFolder)
      .filter(({ name }) => files.settings.test(name) && !Object.hasOwn(files.logins, name))
      .map(({ name }) => join(usersFolder, name));
    const scratch = files.scratchFolders(call.env).map((folder, index): [string, string] => {
      const empty = join(this.root, `scratch-${index}`);
      mkdirSync(empty, { recursive: true });
      return [empty, folder];
    });
    const conversations = files.conversations(call);
    const moved = conversations.flatMap(({ path, seenAt }): [string, string][] => (seenAt ? [[path, seenAt]] : []));
    return {
      mounts: [[standIn, usersFolder], ...scratch, ...moved],
      readable: [...settings, ...files.alsoReads(call.env)].flatMap(withLinks),
      writable: conversations.flatMap(({ path, seenAt }) => (seenAt ? [] : path)),
      namingPrograms: settings.flatMap((file) => (NAMES_PROGRAMS.test(file) && readPlainFile(realPath(file))) || []),
    };
  }

  /** If the login cannot be carried over, the stand-in is kept, as it then holds the only valid one. */
  async close(): Promise<void> {
    for (const login of this.logins) login.close();
    await removeTree(this.root);
  }
}
