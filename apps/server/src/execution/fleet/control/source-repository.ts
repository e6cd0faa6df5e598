// The user's repository on the server. Workers get commits and files from it, and their commits are added to it.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isAbsolute, join, relative } from 'node:path';
import type { Job } from '../../../core/model/jobs.ts';
import { isRunBranch } from '../../../core/model/naming.ts';
import { followRename } from '../../../workspace/branches/branch-rename.ts';
import { keptRef } from '../../../workspace/commits/restore.ts';
import { git, gitEnvironment } from '../../../workspace/git.ts';
import { gitCryptFolder } from '../../../workspace/git-crypt.ts';
import { parseSourcedSettings } from '../../../workspace/git-output.ts';
import { commonDirOf } from '../../../workspace/layout.ts';
import { requireRepository } from '../../../workspace/missing-repository.ts';
import { filesToCopy, pathInRepository } from '../../../workspace/setup/copied-files.ts';
import { hooksOnServer } from '../../jobs/hooks/find-hooks.ts';
import { existingCommits, type GitLocation, readBundle, writeBundle } from '../bundles.ts';
import type { GitSetup, PackedFile } from '../protocol.ts';

/** Settings that decide what a checkout or a commit holds. Credentials and the like stay here. */
const SETTINGS_SENT =
  /^(user\.|gpg\.|filter\.|merge\.|hook\.|submodule\.|commit\.gpgsign$|core\.(autocrlf|eol)$|remote\.origin\.url$)/;
/** These are sent from the user's global settings too. */
const ALWAYS_SENT = /^(user\.(name|email)|core\.hookspath)$/;
const GIT_FILES = ['info/exclude', 'info/attributes', 'shallow'];

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

async function pack(folder: string, path: string): Promise<PackedFile> {
  const file = join(folder, path);
  return { path, mode: statSync(file).mode & 0o777, base64: await readFile(file, 'base64') };
}

export function commitsNamedBy({ workplace, work }: Job): string[] {
  const order = 'order' in work ? work.order : work.kind === 'agent' ? work.commit : null;
  const named = [
    workplace.base,
    order?.from,
    order?.listChangesSince,
    order?.keptWork,
    'head' in work && work.head,
    work.kind === 'verify' && work.keepTests?.since,
    ...(work.kind === 'verify' ? work.markersAsIn : []),
    work.kind === 'reproduce' && work.otherwise,
    work.kind === 'undo' && work.to,
    ...(work.kind === 'commit' ? [work.restore?.from, ...Object.values(work.restore?.sources ?? {})] : []),
    work.kind === 'sync' && work.commit,
    ...(work.kind === 'prepare' ? [...work.include, work.latest?.commit] : []),
  ];
  return named.filter((commit) => typeof commit === 'string');
}

/** The files of Git LFS are in no commit, so no bundle would carry them, and git-crypt's keys stay on this machine. */
export function needsThisMachine(repo: string): boolean {
  const commonDir = commonDirOf(repo);
  return commonDir !== null && (existsSync(join(commonDir, 'lfs', 'objects')) || gitCryptFolder(repo) !== null);
}

export interface WorkerCommits {
  runId: string;
  branch: string;
  /** The tip that the worker was given. */
  from: string | null;
  head: string | null;
  /** Commits that an undo or a restore took off the branch. They are kept under `refs/countersign/`. */
  kept: string[];
  /** The path of the uploaded bundle. There is no such file if the repository has all the commits already. */
  bundle: string;
}

export class SourceRepository {
  private readonly location: GitLocation;

  constructor(
    private readonly repo: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.location = { cwd: repo, env: gitEnvironment(env) };
  }

  async gitSetup(): Promise<GitSetup> {
    const commonDir = requireRepository(this.repo);
    const listing = await git(['config', '--list', '--show-scope', '-z'], { ...this.location, asConfigured: true });
    const settings = parseSourcedSettings(listing);
    const config = settings
      .filter(({ source, key }) => ALWAYS_SENT.test(key) || (source === 'local' && SETTINGS_SENT.test(key)))
      .map(({ key, value }): [string, string] => [key, value.replace(/^(https?:\/\/)[^/]*@/, '$1')]);
    const repository = { repo: this.repo, commonDir, env: this.location.env };
    config.push(...hooksOnServer(new Map(settings.map(({ key, value }) => [key, value])), repository));
    const hooks = existsSync(join(commonDir, 'hooks')) ? readdirSync(join(commonDir, 'hooks')) : [];
    const paths = [...GIT_FILES, ...hooks.filter((name) => !name.endsWith('.sample')).map((name) => `hooks/${name}`)];
    const files = paths.filter((path) => isFile(join(commonDir, path))).map((path) => pack(commonDir, path));
    return { config, files: await Promise.all(files) };
  }

  /** The tip of a run's branch, which gets its new name first if it has one. */
  async tipOf({ branch, formerBranches }: Job['workplace']): Promise<string | null> {
    await followRename(this.location, branch, formerBranches);
    return (await this.branch(branch)).tip;
  }

  async branch(name: string): Promise<{ tip: string | null; checkedOutAt: string | null }> {
    const format = '--format=%(objectname)%(worktreepath)';
    const line = await git(['for-each-ref', '--count=1', format, `refs/heads/${name}`], this.location);
    const [, tip = null, checkedOutAt = null] = /^([0-9a-f]+)(.+)?$/s.exec(line) ?? [];
    return { tip, checkedOutAt };
  }

  /** The branches that point at the commit. Runs' branches are left out, because a worker may have one checked out. */
  async branchesAt(commit: string): Promise<string[]> {
    const format = '--format=%(refname:lstrip=2)';
    const listing = await git(['for-each-ref', format, `--points-at=${commit}`, 'refs/heads'], this.location);
    return listing.split('\n').filter((line) => line && !isRunBranch(line));
  }

  /**
   * Writes a bundle of `commits` without the history of `has`, the commits that the worker has. Unknown ones are
   * ignored.
   */
  async bundle(file: string, commits: string[], has: string[]): Promise<void> {
    const here = await existingCommits(this.location, [...commits, ...has]);
    const among = (list: string[]): string[] => here.filter((commit) => list.includes(commit));
    await writeBundle(this.location, file, among(commits), among(has));
  }

  /** The setting `copy`, in a form that means the same in another checkout. */
  relativePatterns(patterns: string[]): string[] {
    return patterns.map((pattern) => (isAbsolute(pattern) ? relative(this.repo, pattern) || '.' : pattern));
  }

  /** The untracked files that the patterns name. One that points outside is left to the runner to refuse. */
  async *copies(patterns: string[]): AsyncGenerator<PackedFile> {
    for (const pattern of patterns.filter((each) => pathInRepository(this.repo, each) !== null)) {
      for (const path of await filesToCopy({ repo: this.repo, env: this.location.env }, pattern))
        yield pack(this.repo, path);
    }
  }

  /** Adds a worker's commits, and moves the run's branch if it is still where the worker found it. Safe to repeat. */
  async acceptCommits({ runId, branch, from, head, kept, bundle }: WorkerCommits): Promise<void> {
    const commits = head === null || head === from ? kept : [head, ...kept];
    if (commits.length === 0) return;
    requireRepository(this.repo);
    if (existsSync(bundle)) await readBundle(this.location, bundle);
    // Fails unless every object is here: a branch with a hole in its history would break the user's own git.
    await git(['rev-list', '--quiet', '--objects', ...commits, '--not', ...(from ? [from] : ['--all'])], this.location);
    for (const commit of kept) await this.keep(runId, commit);
    if (head === null || head === from) return;

    const { tip, checkedOutAt } = await this.branch(branch);
    if (tip === head) return;
    if (tip !== from || checkedOutAt !== null) {
      const obstacle = tip === from ? `is checked out in ${checkedOutAt}` : 'was moved while the step was at work';
      throw new Error(`The branch ${branch} ${obstacle}. The step's work is kept as ${await this.keep(runId, head)}.`);
    }
    await git(
      ['update-ref', '-m', 'countersign: from a worker', `refs/heads/${branch}`, head, from ?? ''],
      this.location,
    );
  }

  private async keep(runId: string, commit: string): Promise<string> {
    const ref = keptRef(runId, commit);
    await git(['update-ref', ref, commit], this.location);
    return ref;
  }
}
