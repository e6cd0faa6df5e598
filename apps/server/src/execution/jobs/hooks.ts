import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { CommitHooks, HookVerdict } from '../../workspace/commit.ts';
import { fallbackIdentity, type GitConfig } from '../../workspace/config.ts';
import { readPlainFile } from '../../workspace/plain-file.ts';
import { makeThrowawayGitDir } from '../../workspace/throwaway-git-dir.ts';
import type { Worktree, WorktreeLocation } from '../../workspace/worktree.ts';
import type { Variables } from '../environment.ts';
import { isExecutable } from '../executables.ts';
import type { Grants } from '../sandbox/confinement.ts';
import type { JobContext } from './context.ts';
import { filesOfHooks } from './hook-files.ts';
import { runCommand } from './shell.ts';
import type { RunningStep } from './step.ts';

interface Hook {
  name: string;
  command: string[];
}

/** Where the repository's hooks are. A relative path is from the top of a checkout. */
export function hooksFolder(config: GitConfig, { commonDir, env }: WorktreeLocation): string {
  return config.get('core.hookspath')?.replace(/^~(?=\/)/, env.HOME ?? '~') || join(commonDir, 'hooks');
}

export const NO_HOOKS: CommitHooks = {
  exist: async () => false,
  before: async (message) => ({ status: 'accepted', message, ran: false }),
  after: async () => {},
};

/** Runs the repository's commit hooks as git would, but confined like checks. */
export class RepositoryHooks implements CommitHooks {
  constructor(
    private readonly step: RunningStep,
    private readonly context: JobContext,
    private readonly worktree: Worktree,
  ) {}

  private get folder(): string {
    return join(this.step.folder, 'hooks');
  }

  private get messageFile(): string {
    return join(this.folder, 'message', 'COMMIT_EDITMSG');
  }

  async exist(): Promise<boolean> {
    return (await this.findCommitHooks()).length > 0;
  }

  async before(message: string): Promise<HookVerdict> {
    const hooks = await this.findCommitHooks();
    if (hooks.length === 0) return { status: 'accepted', message, ran: false };
    try {
      const failed = await this.run(hooks, message);
      if (!failed)
        return { status: 'accepted', message: readPlainFile(this.messageFile)?.trim() || message, ran: true };
      const output =
        `The ${failed.command} ${failed.cutShort ? 'hung' : 'refused the commit'}.\n${failed.output}`.trim();
      return { status: failed.cutShort ? 'failed' : 'rejected', output };
    } finally {
      rmSync(this.folder, { recursive: true, force: true });
    }
  }

  /** As in git, a failure of the post-commit hook is ignored. */
  async after(): Promise<void> {
    const hooks = await this.find({ 'post-commit': [] });
    if (hooks.length > 0)
      await this.run(hooks, '').finally(() => rmSync(this.folder, { recursive: true, force: true }));
  }

  private findCommitHooks(): Promise<Hook[]> {
    return this.find({
      'pre-commit': [],
      'prepare-commit-msg': [this.messageFile, 'message'],
      'commit-msg': [this.messageFile],
    });
  }

  private async source(): Promise<string> {
    const { location } = this.worktree;
    return resolve(location.path, hooksFolder(await this.worktree.config(), location));
  }

  private async find(hooks: Record<string, string[]>): Promise<Hook[]> {
    const folder = await this.source();
    return Object.entries(hooks)
      .filter(([name]) => isExecutable(join(folder, name)))
      .map(([name, args]) => ({ name, command: [join(folder, name), ...args] }));
  }

  private async run(hooks: Hook[], message: string): Promise<CheckResult | null> {
    const messages = join(this.folder, 'message');
    mkdirSync(messages, { recursive: true });
    writeFileSync(this.messageFile, `${message.trimEnd()}\n`);
    const grants: Required<Pick<Grants, 'mounts' | 'programs'>> = {
      mounts: [[messages, messages]],
      programs: await filesOfHooks(await this.source(), this.context),
    };
    const throwawayGitDir = join(this.folder, 'git');
    if (this.context.isConfined && makeThrowawayGitDir(this.worktree, throwawayGitDir))
      grants.mounts.push([throwawayGitDir, this.worktree.gitDir]);

    const options = { grants, env: await this.variables(), signal: this.step.cancelled };
    for (const { name, command } of hooks) {
      // Through the shell, which like git also runs a script that has no #! line.
      const end = await runCommand(this.step, this.context, ['/bin/sh', '-c', '"$@" 2>&1', 'sh', ...command], {
        ...options,
        label: `${name} hook`,
      });
      if (end.status !== 'passed' || this.step.cancelled.aborted) return end;
    }
    return null;
  }

  private async variables(): Promise<Variables> {
    const identity = fallbackIdentity(await this.worktree.config());
    return { GIT_EDITOR: ':', GIT_CONFIG_PARAMETERS: identity.map((setting) => `'${setting}'`).join(' ') };
  }
}
