import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Invocation, NOT_FOUND, type Started, startInWarmShell } from './warm-shell.ts';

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

export interface GitExit {
  /** Null if git was ended. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

export class GitError extends Error {
  constructor(
    args: string[],
    readonly output: string,
  ) {
    super(`git ${args[0]} failed: ${output}`);
  }
}

const TIMEOUT_MS = 10 * 60_000;
const KILL_AFTER_MS = 1000;
const STDERR_DRAIN_MS = 200;
const STDERR_BYTES = 8000;

/** What every run needs several times. These reach no remote and no signer, whose helpers would outlive them. */
const ROUTINE = new Set(['cat-file', 'diff-tree', 'reset', 'rev-parse', 'status', 'update-index', 'worktree']);
const isRoutine = ([name = '', ...rest]: string[]): boolean =>
  ROUTINE.has(name) || (name === 'commit' && rest.includes('--no-gpg-sign'));

/** Nothing runs behind Countersign's back: hooks are run apart, where they can be confined. */
const ALWAYS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.quotePath=false',
  'submodule.recurse=false',
  'maintenance.auto=false',
  'gc.auto=0',
];

/** Set when the server was started from a git hook, and would point every command at that repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

/** `env` made fit for git: no prompts, and no relative folder on PATH, which would mean a folder of the worktree. */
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

const notStarted = (args: string[], cwd: string, cause: string): GitError =>
  new GitError(args, `git could not be started in ${cwd} (${cause}). Is it installed and on PATH?`);

/** Detached, so that it has no terminal to ask on, and its helpers can be ended with it. */
async function startDirectly(args: string[], invocation: Invocation): Promise<Started> {
  const { command, cwd, env, input } = invocation;
  const child = spawn('git', command.slice(1), {
    cwd,
    env,
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  const { pid, stdout, stderr } = child;
  if (pid === undefined || !stdout || !stderr) throw notStarted(args, cwd, (await once(child, 'error'))[0].code);
  stdout.on('data', invocation.stdout);
  stderr.on('data', invocation.stderr);
  // If git ends without reading its input, its own message says why.
  child.stdin?.on('error', () => {}).end(input);

  const stderrClosed = once(stderr, 'close');
  const code = Promise.all([once(child, 'exit'), once(stdout, 'close')]).then(async ([[exitCode]]) => {
    // A helper that stays behind, such as an ssh master, may hold stderr open for good.
    if (exitCode !== 0) await Promise.race([stderrClosed, sleep(STDERR_DRAIN_MS)]);
    stderr.destroy();
    return exitCode;
  });
  return { group: pid, code, abandon: () => stdout.destroy(), release() {} };
}

/** Waits for git, and ends it and its helpers at the time limit or the signal. */
async function supervise(
  started: Started,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<{ code: number | null; timedOut: boolean }> {
  let killer: NodeJS.Timeout | undefined;
  let timedOut = false;
  const end = (): void => {
    signalGroup(started.group, 'SIGTERM');
    killer ??= setTimeout(() => {
      signalGroup(started.group, 'SIGKILL');
      started.abandon();
    }, KILL_AFTER_MS);
  };
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutMs);
  if (signal?.aborted) end();
  signal?.addEventListener('abort', end);

  const code = await started.code;
  clearTimeout(timer);
  clearTimeout(killer);
  signal?.removeEventListener('abort', end);
  if (killer) signalGroup(started.group, 'SIGKILL');
  else started.release();
  return { code, timedOut };
}

/** Runs git to its end, whatever its exit code. */
export async function tryGit(args: string[], options: GitOptions): Promise<GitExit> {
  const { cwd, env, input, signal, timeoutMs = TIMEOUT_MS } = options;
  const config = [...(options.asConfigured ? [] : ALWAYS), ...(options.config ?? [])];
  const chunks: Buffer[] = [];
  let stderr: Buffer = Buffer.alloc(0);
  const invocation: Invocation = {
    command: ['git', ...config.flatMap((setting) => ['-c', setting]), ...args],
    cwd,
    env,
    input,
    stdout: options.onOutput ?? ((chunk) => chunks.push(chunk)),
    stderr(chunk) {
      stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_BYTES);
    },
  };
  const warm = isRoutine(args) ? startInWarmShell(invocation) : null;
  const { code, timedOut } = await supervise(warm ?? (await startDirectly(args, invocation)), timeoutMs, signal);
  if (warm && code === NOT_FOUND) throw notStarted(args, cwd, 'ENOENT');
  const late = timedOut ? `\nIt did not finish within ${Math.ceil(timeoutMs / 1000)} s, and was ended.` : '';
  return { code, stdout: Buffer.concat(chunks), stderr: `${stderr}${late}`.trim() };
}

/** The output of a git command that must succeed. */
export function outputOf(args: string[], { code, stdout, stderr }: GitExit): Buffer {
  if (code === 0) return stdout;
  throw new GitError(args, stderr || stdout.toString().trim() || `exit code ${code}`);
}

export async function git(args: string[], options: GitOptions): Promise<string> {
  return outputOf(args, await tryGit(args, options))
    .toString()
    .replace(/\n$/, '');
}
