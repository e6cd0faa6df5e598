import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type Files = Record<string, string>;

/** A file that opens with `#!` is made executable. */
export function writeFiles(folder: string, files: Files) {
  for (const [name, text] of Object.entries(files)) {
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** A user's git repository, with one commit on `main`. It has no git identity, like a fresh machine's. */
export class Repository {
  constructor(
    readonly path: string,
    private readonly env: NodeJS.ProcessEnv,
    files: Files = { 'README.md': '# Ledger\n' },
  ) {
    mkdirSync(path, { recursive: true });
    this.git('init', '--quiet', '--template=', '--initial-branch=main');
    this.commit(files);
  }

  git(...args: string[]) {
    const identity = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.invalid'];
    const options = { cwd: this.path, env: this.env, encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('git', [...identity, ...args], options).trimEnd();
  }

  /** Changes the checkout without committing. */
  write(files: Files) {
    writeFiles(this.path, files);
  }

  commit(files: Files, message = 'Write the files') {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--no-verify', '--allow-empty', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  read(ref: string, path: string) {
    return this.git('show', `${ref}:${path}`);
  }

  /** The paths that differ between two commits. */
  changed(from: string, to: string) {
    return this.git('diff', '--name-only', '-z', from, to).split('\0').filter(Boolean);
  }
}
