import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellWord } from '@countersign/shared/wording';

/** What one language's tools contribute, as commands that start at the top. `test` runs after the other checks. */
export interface Toolchain {
  setup?: string | undefined;
  checks?: string[];
  test?: string | undefined;
  /** One of `checks`, without which `test` cannot pass. */
  buildForTest?: string | undefined;
  warnings?: string[];
}

const MAX_MANIFEST_BYTES = 1 << 20;

/** Has a line of shell that starts at the top of the repository run in one of its folders. */
export function inFolder(folder: string, line: string): string {
  if (folder === '.') return line;
  const change = `cd ${shellWord(folder.startsWith('-') ? `./${folder}` : folder)}`;
  return /[;\n]|\|\||(?<![&>])&(?!&)/.test(line) ? `${change} || exit; ${line}` : `${change} && ${line}`;
}

/** One line that runs each of these in turn, from the same folder. */
export const allOf = (lines: string[]): string =>
  lines.map((line) => (lines.length > 1 && line.startsWith('cd ') ? `(${line})` : line)).join(' && ');

/** A folder of the user's checkout. */
export class Project {
  readonly names: string[];

  /** `folder` is relative to `repo`, and `.` for the top. */
  constructor(
    private readonly repo: string,
    readonly folder = '.',
  ) {
    this.names = readdirSync(join(repo, folder)).sort();
  }

  /** The folders that hold this one, the nearest first. */
  get parents(): Project[] {
    if (this.folder === '.') return [];
    const parent = new Project(this.repo, dirname(this.folder));
    return [parent, ...parent.parents];
  }

  has(name: string): boolean {
    return this.names.includes(name);
  }

  /** Empty for a file that is missing. */
  read(name: string): string {
    const path = join(this.repo, this.folder, name);
    const stats = this.has(name) ? statSync(path, { throwIfNoEntry: false }) : undefined;
    return stats?.isFile() && stats.size <= MAX_MANIFEST_BYTES ? new TextDecoder().decode(readFileSync(path)) : '';
  }

  /** Those of its own folders whose names pass the test. Links are not followed. */
  subfolders(isWanted: (name: string) => boolean): Project[] {
    return readdirSync(join(this.repo, this.folder), { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && isWanted(entry.name))
      .map(({ name }) => join(this.folder, name))
      .sort()
      .map((folder) => new Project(this.repo, folder));
  }

  command(line: string): string {
    return inFolder(this.folder, line);
  }
}
