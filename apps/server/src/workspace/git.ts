import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, isAbsolute } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { HALF_MADE_WORKTREE } from '../core/patterns/temporary-errors.ts';
import { type ConfiguredHook, hooksIn } from './configured-hooks.ts';
import type { GitSetting } from './git-output.ts';
import { readRepositorySettings } from './repository-settings.ts';

export interface GitOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Settings for this process alone, as `key=value`. */
  config?: string[];
  /** Leaves out the settings that every other command gets. */
  asConfigured?: boolean;
  input?: string | Buffer;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Takes stdout as it comes, in place of the result. */
  onOutput?: (chunk: Buffer) => void;
}

/** For a command that runs in the user's checkout, and not in a worktree. */
export const gitOptionsOf = ({ repo, env }: { repo: string; env: NodeJS.ProcessEnv }): GitOptions => ({
  cwd: repo,
  env,
});

export interface GitExit {
  /** Null if git was ended. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

const HELD_LOCK = /Unable to create '(.+\.lock)': File exists/;

export const describeHeldLock = (lock: string): string =>
  `Another git holds ${lock}. If none is running, remove that file. Then resume the run.`;

export class GitError extends Error {
  constructor(
    args: string[],
    readonly output: string,
  ) {
    const lock = HELD_LOCK.exec(output)?.[1];
    super(lock ? describeHeldLock(lock) : `git ${args[0]} failed: ${output}`);
  }
}

const TIMEOUT_MS = 10 * 60_000;
const KILL_AFTER_MS = 1000;
const STDERR_DRAIN_MS = 200;
const STDERR_BYTES = 8000;
/** How long a command is repeated while a worktree is being added or removed. */
const WORKTREE_WAIT_MS = 10_000;

/** Settings that keep git from running anything unasked. Hooks are run separately, in the sandbox. */
const ALWAYS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.quotePath=false',
  'submodule.recurse=false',
  'maintenance.auto=false',
  'gc.auto=0',
];

/** These change neither a ref nor the index, so git runs no hook for them. */
const RUNS_NO_HOOK = /^(init|config|rev-parse|rev-list|log|cat-file|ls-tree|ls-files|diff-tree|merge-base|grep|var)$/;

/** Set when the server was started from a git hook, and would point every command at that repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

/** Prepares `env` for git: no prompts, and no relative folder on PATH, which would resolve inside the worktree. */
export function gitEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name))),
    PATH: (env.PATH ?? '/usr/bin:/bin').split(delimiter).filter(isAbsolute).join(delimiter),
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_EDITOR: 'true',
  };
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // The group is already gone.
  }
}

interface GitProcess {
  child: ChildProcess;
  /** Also the id of its process group. */
  pid: number;
  stdout: Readable;
  stderr: Readable;
}

export function repositorySettings({ cwd, env }: Pick<GitOptions, 'cwd' | 'env'>): Promise<GitSetting[] | null> {
  const list = (commonDir: string): Promise<string> =>
    git(['config', '--list', '--show-origin', '-z'], {
      cwd: commonDir,
      env: { ...env, GIT_DIR: commonDir },
      asConfigured: true,
    });
  return readRepositorySettings({ cwd, env }, list);
}

export async function configuredHooks(options: Pick<GitOptions, 'cwd' | 'env'>): Promise<ConfiguredHook[]> {
  return hooksIn((await repositorySettings(options)) ?? []);
}

async function settingsFor([command = '']: string[], options: GitOptions): Promise<string[]> {
  if (options.asConfigured) return [];
  const hooks = RUNS_NO_HOOK.test(command) ? [] : await configuredHooks(options);
  return [...ALWAYS, ...hooks.map(({ name }) => `hook.${name}.enabled=false`)];
}

/** Git is detached, so that it has no terminal to prompt on, and its helpers can be ended with it as one group. */
async function startGit(args: string[], options: GitOptions): Promise<GitProcess> {
  const { cwd, env, input } = options;
  const config = [...(await settingsFor(args, options)), ...(options.config ?? [])];
  const child = spawn('git', [...config.flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    env,
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  const { pid, stdout, stderr } = child;
  if (pid === undefined || !stdout || !stderr) {
    const [{ code }] = await once(child, 'error');
    throw new GitError(args, `git could not be started in ${cwd} (${code}). Is it installed and on PATH?`);
  }
  // If git ends without reading its input, its own message says why.
  child.stdin?.on('error', () => {}).end(input);
  return { child, pid, stdout, stderr };
}

async function exitCodeOf({ child, stdout, stderr }: GitProcess): Promise<number | null> {
  const stderrClosed = once(stderr, 'close');
  const [[code]] = await Promise.all([once(child, 'exit'), once(stdout, 'close')]);
  // A helper that outlives git, such as an ssh master, may hold stderr open for ever.
  if (code !== 0) await Promise.race([stderrClosed, sleep(STDERR_DRAIN_MS)]);
  stderr.destroy();
  return code;
}

/** Waits for git to exit. At the time limit or the signal, git and its helpers get TERM, and then KILL. */
async function supervise(
  running: GitProcess,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<{ code: number | null; timedOut: boolean }> {
  let killer: NodeJS.Timeout | undefined;
  let timedOut = false;
  const end = (): void => {
    signalGroup(running.pid, 'SIGTERM');
    killer ??= setTimeout(() => {
      signalGroup(running.pid, 'SIGKILL');
      running.stdout.destroy();
    }, KILL_AFTER_MS);
  };
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutMs);
  if (signal?.aborted) end();
  signal?.addEventListener('abort', end);

  const code = await exitCodeOf(running);
  clearTimeout(timer);
  clearTimeout(killer);
  signal?.removeEventListener('abort', end);
  if (killer) signalGroup(running.pid, 'SIGKILL');
  return { code, timedOut };
}

async function runOnce(args: string[], options: GitOptions): Promise<GitExit> {
  const { signal, timeoutMs = TIMEOUT_MS } = options;
  const running = await startGit(args, options);
  const chunks: Buffer[] = [];
  let stderr: Buffer = Buffer.alloc(0);
  running.stdout.on('data', options.onOutput ?? ((chunk: Buffer) => chunks.push(chunk)));
  running.stderr.on('data', (chunk: Buffer) => {
    stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_BYTES);
  });
  const { code, timedOut } = await supervise(running, timeoutMs, signal);
  const late = timedOut ? `\nIt did not finish within ${Math.ceil(timeoutMs / 1000)} s, and was ended.` : '';
  return { code, stdout: Buffer.concat(chunks), stderr: `${stderr}${late}`.trim() };
}

/**
 * Runs git to its end, whatever its exit code. A command that meets a half-made worktree is repeated. No lock could
 * prevent that, as the server, the runner and the user all run git in one repository.
 */
export async function tryGit(args: string[], options: GitOptions): Promise<GitExit> {
  let giveUpAt: number | undefined;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 2, 500)) {
    const exit = await runOnce(args, options);
    if (!exit.code || !HALF_MADE_WORKTREE.test(exit.stderr)) return exit;
    // Output that has been passed on cannot be taken back.
    if (options.onOutput || options.signal?.aborted) return exit;
    // Counted from the first failure, which a long fetch meets only at its end.
    giveUpAt ??= performance.now() + Math.min(WORKTREE_WAIT_MS, options.timeoutMs ?? TIMEOUT_MS);
    if (performance.now() > giveUpAt) {
      const advice =
        "That worktree's record is half made or damaged. If no git is at work on it, mend it or move it away.";
      return { ...exit, stderr: `${exit.stderr}\n${advice}` };
    }
    await sleep(pauseMs);
  }
}

/** The output of a git command that must succeed. */
export function outputOf(args: string[], { code, stdout, stderr }: GitExit): Buffer {
  if (code === 0) return stdout;
  throw new GitError(args, stderr || stdout.toString().trim() || `exit code ${code}`);
}

export const textOf = (args: string[], exit: GitExit): string => outputOf(args, exit).toString().replace(/\n$/, '');

/** For a command whose exit code 1 means "no" or "none", which gives null. */
export const answerOf = (args: string[], exit: GitExit): string | null => (exit.code === 1 ? null : textOf(args, exit));

export async function git(args: string[], options: GitOptions): Promise<string> {
  return textOf(args, await tryGit(args, options));
}

export async function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  return outputOf(args, await tryGit(args, options));
}

/** Null if git answers "no" or "none" by exit code 1. Any other failure is thrown. */
export async function askGit(args: string[], options: GitOptions): Promise<string | null> {
  return answerOf(args, await tryGit(args, options));
}
