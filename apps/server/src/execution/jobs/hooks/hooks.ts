import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { describeRefusedHosts } from '@countersign/shared/wording';
import type { CommitHooks, HookVerdict, Messages } from '../../../workspace/commits/commit.ts';
import { fallbackIdentity } from '../../../workspace/config.ts';
import { removeTreeSync } from '../../../workspace/files/folders.ts';
import { readPlainFile } from '../../../workspace/files/plain-file.ts';
import { makeThrowawayGitDir } from '../../../workspace/throwaway-git-dir.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import type { JobContext } from '../context.ts';
import { type CommandOptions, runCommand } from '../shell.ts';
import type { RunningStep } from '../step.ts';
import {
  BEFORE_COMMIT,
  findHooks,
  type Hook,
  hooksFolder,
  lostHooks,
  TOOL_IS_MISSING,
  uninstalledHooks,
} from './find-hooks.ts';
import { filesOfHooks } from './hook-files.ts';

/** What a shell says when a hook reads from the terminal to ask a question, as that of commitizen does. */
const WANTS_TERMINAL = /\/dev\/tty\W+(No such device|Device not configured)/;

type HookOptions = Omit<CommandOptions, 'label'>;

export const NO_HOOKS: CommitHooks = {
  exist: async () => false,
  before: async ([message]) => ({ status: 'accepted', message, ran: false }),
  after: async () => {},
};

/** A hook that hangs, cannot start or lacks a host has not judged the work, so no writer is paid to answer it. */
function verdictOn(check: CheckResult, refusedMessage?: string): HookVerdict {
  const { command, cutShort, status, output, refusedHosts } = check;
  if (refusedHosts)
    return {
      status: 'failed',
      output: `The ${command} failed. ${describeRefusedHosts(refusedHosts)}\n${output}`.trim(),
    };
  if (cutShort) return { status: 'failed', output: `The ${command} hung.\n${output}`.trim() };
  if (status === 'error' || TOOL_IS_MISSING.test(output)) {
    const cure = 'Install what it needs, or have the setting "setup" do so.';
    return { status: 'failed', output: `The ${command} could not start. ${cure}\n${output}`.trim() };
  }
  if (WANTS_TERMINAL.test(output.trim().split('\n').at(-1) ?? '')) {
    const cure = 'Have it ask nothing when the variable CI is set.';
    return { status: 'failed', output: `The ${command} needs a terminal, and a run has none. ${cure}\n${output}` };
  }
  const ofMessage = refusedMessage !== undefined;
  const what = ofMessage ? `the message "${refusedMessage.split('\n')[0]}"` : 'the commit';
  return { status: 'rejected', output: `The ${command} refused ${what}.\n${output}`.trim(), ofMessage };
}

/** Runs the repository's commit hooks as git would, but confined like checks. */
export class RepositoryHooks implements CommitHooks {
  /** About hooks that did not run. */
  readonly warnings: string[] = [];
  /** Those of `warnings` that are about a hook which judges the user's own commits. */
  readonly skipped: string[] = [];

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
    return (await this.find(BEFORE_COMMIT)).length > 0;
  }

  async before(messages: Messages): Promise<HookVerdict> {
    const found = await this.find(BEFORE_COMMIT);
    const { location } = this.worktree;
    const lost = lostHooks(await this.worktree.config(), location, { events: BEFORE_COMMIT, found });
    const uninstalled = lost === null && found.length === 0 && uninstalledHooks(location);
    if (lost) this.noteSkipped(lost);
    if (uninstalled) this.warnings.push(uninstalled);
    if (found.length === 0) return { status: 'accepted', message: messages[0], ran: false };
    return this.withOptions(async (options) => {
      const onFiles = found.filter(({ event }) => event === 'pre-commit');
      const failed = await this.run(onFiles, options);
      return failed ? verdictOn(failed) : this.judge(messages, found.slice(onFiles.length), options);
    });
  }

  /** As in git, a failure of the post-commit hook is ignored. */
  async after(): Promise<void> {
    const hooks = await this.find(['post-commit']);
    if (hooks.length > 0) await this.withOptions((options) => this.run(hooks, options));
  }

  /** If every message is refused, the first refusal is the one that is reported. */
  private async judge([message, next, ...rest]: Messages, hooks: Hook[], options: HookOptions): Promise<HookVerdict> {
    // A hook may have left a link in the file's place.
    removeTreeSync(this.messageFile);
    writeFileSync(this.messageFile, `${this.step.scrub(message).trimEnd()}\n`, { flag: 'wx' });
    const failed = await this.run(hooks, options);
    if (!failed) return { status: 'accepted', message: readPlainFile(this.messageFile)?.trim() || message, ran: true };
    const verdict = verdictOn(failed, this.step.scrub(message));
    if (verdict.status !== 'rejected' || next === undefined || this.step.cancelled.aborted) return verdict;
    this.step.transcript.add('notice', `The message was refused, so this is tried: ${next.split('\n')[0]}`);
    const later = await this.judge([next, ...rest], hooks, options);
    return later.status === 'accepted' ? { ...later, replacedMessage: true } : verdict;
  }

  private noteSkipped(warning: string): void {
    this.warnings.push(warning);
    this.skipped.push(warning);
  }

  private async find(events: string[]): Promise<Hook[]> {
    return findHooks(await this.worktree.config(), this.worktree.location, events);
  }

  private async withOptions<T>(use: (options: HookOptions) => Promise<T>): Promise<T> {
    const { worktree, context } = this;
    const [messages, throwawayGitDir] = [join(this.folder, 'message'), join(this.folder, 'git')];
    const config = await worktree.config();
    try {
      mkdirSync(messages, { recursive: true });
      const mounts: Grants['mounts'] = [[messages, messages]];
      if (context.isConfined) {
        await makeThrowawayGitDir(worktree, throwawayGitDir);
        mounts.push([throwawayGitDir, worktree.gitDir]);
      }
      const programs = await filesOfHooks(resolve(worktree.path, hooksFolder(config, worktree.location)), context);
      const identity = fallbackIdentity(config).map((setting) => `'${setting}'`);
      const env = { GIT_EDITOR: ':', GIT_CONFIG_PARAMETERS: identity.join(' ') };
      return await use({ grants: { mounts, programs }, env, signal: this.step.cancelled });
    } finally {
      removeTreeSync(this.folder);
    }
  }

  /** Returns the hook that did not pass, if any. */
  private async run(hooks: Hook[], options: HookOptions): Promise<CheckResult | null> {
    const argumentsOf: Record<string, string[]> = {
      'prepare-commit-msg': [this.messageFile, 'message'],
      'commit-msg': [this.messageFile],
    };
    for (const { event, command } of hooks) {
      const label = `${event} hook`;
      const end = await runCommand(this.step, this.context, [...command, ...(argumentsOf[event] ?? [])], {
        ...options,
        label,
      });
      // This hook only helps to write a message, and there is one already.
      if (event === 'prepare-commit-msg' && end.status === 'failed' && WANTS_TERMINAL.test(end.output)) {
        this.warnings.push(`The ${label} asks for a message at a terminal, so commits were made without it.`);
        continue;
      }
      if (end.status !== 'passed' || this.step.cancelled.aborted) return end;
      const [skipped] = TOOL_IS_MISSING.exec(end.output) ?? [];
      if (skipped && event !== 'post-commit')
        this.noteSkipped(`The ${label} checked nothing, as it lacks its tool. It said: ${skipped}`);
    }
    return null;
  }
}
