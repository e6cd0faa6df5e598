// Node starts a process by copying itself, which costs more than most git commands do. A shell that is already
// running starts one for a small part of that, so a few are kept, each running one command at a time.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';

export interface Invocation {
  command: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string | Buffer;
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
}

/** The shell's code for a command that is not there. It stands for a missing folder too. */
export const NOT_FOUND = 127;
/** A shell reports death by a signal as 128 and its number. Git itself uses 128 and 129. */
const HIGHEST_OWN_CODE = 129;
const INPUT_BYTES = 4096;
const IDLE_KEPT = 16;
const IDLE_MS = 10_000;
/** Names that a shell can set. Where /bin/sh is bash, it keeps a few to itself. */
const SETTABLE = /^(?!(E?UID|PPID|OPTIND|SHELLOPTS|BASHOPTS|BASH_VERSINFO)$)[A-Za-z_]\w*$/;

export const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

const escaped = (input: string | Buffer): string =>
  Buffer.from(input)
    .toString('latin1')
    .replace(/[^a-zA-Z ]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);

/** Null if a shell could not pass it on exactly. The command runs in a subshell, so nothing of it is left behind. */
function scriptFor({ command, cwd, env, input }: Invocation): string | null {
  const variables = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  if (!variables.every(([name]) => SETTABLE.test(name)) || Buffer.byteLength(input ?? '') > INPUT_BYTES) return null;
  const exports = variables.map(([name, value]) => `export ${name}=${quote(value)};`).join(' ');
  const run = `(cd -P ${quote(resolve(cwd))} || exit ${NOT_FOUND}; ${exports} exec ${command.map(quote).join(' ')})`;
  if (run.includes('\0')) return null;
  return input === undefined ? `${run} </dev/null` : `printf '${escaped(input)}' | ${run}`;
}

/** Passes on what comes before `mark`, and gives the `trailer` bytes that follow it; or null, if the stream closes. */
function readUntil(
  stream: Readable,
  mark: string,
  trailer: number,
  pass: (chunk: Buffer) => void,
): Promise<string | null> {
  return new Promise((done) => {
    let held: Buffer = Buffer.alloc(0);
    const finish = (end: number, result: string | null): void => {
      stream.off('data', read).off('close', closed);
      if (end > 0) pass(held.subarray(0, end));
      done(result);
    };
    const closed = (): void => finish(held.length, null);
    const read = (chunk: Buffer): void => {
      held = Buffer.concat([held, chunk]);
      const at = held.indexOf(mark);
      const end = at + mark.length + trailer;
      const safe = held.length - mark.length - trailer;
      if (at >= 0 && end <= held.length) finish(at, held.toString('latin1', at + mark.length, end));
      else if (safe > 0) {
        pass(held.subarray(0, safe));
        held = held.subarray(safe);
      }
    };
    stream.on('data', read).on('close', closed);
  });
}

/** A command that has been started, in a process group that holds nothing else of worth. */
export interface Started {
  group: number;
  /** Null if it was ended. */
  code: Promise<number | null>;
  /** Stops waiting for its output. */
  abandon(): void;
  /** Call it after `code`, unless the group has been signalled. */
  release(): void;
}

const idle = new Map<ChildProcessWithoutNullStreams, NodeJS.Timeout>();

function takeFromIdle(shell: ChildProcessWithoutNullStreams): void {
  clearTimeout(idle.get(shell));
  idle.delete(shell);
}

/** A shell leaves at the end of its input, and so also when this process dies. */
function dismiss(shell: ChildProcessWithoutNullStreams): void {
  takeFromIdle(shell);
  shell.stdin.end();
}

function startShell(): ChildProcessWithoutNullStreams | null {
  const shell = spawn('/bin/sh', ['-s'], { cwd: '/', env: {}, detached: true });
  // The caller then starts its command directly, and meets the cause itself.
  shell.on('error', () => {});
  if (shell.pid === undefined) return null;
  shell.on('exit', () => takeFromIdle(shell)).unref();
  // A shell that has died closes its output, and that is what its command's caller hears.
  for (const pipe of [shell.stdin, shell.stdout, shell.stderr]) (pipe as Socket).on('error', () => {}).unref();
  return shell;
}

/** Null if it must be started directly. No shell keeps this process alive: the caller's timer has to. */
export function startInWarmShell(invocation: Invocation): Started | null {
  const script = scriptFor(invocation);
  const shell = script === null ? null : ([...idle.keys()].at(-1) ?? startShell());
  if (!shell?.pid) return null;
  takeFromIdle(shell);

  const mark = randomUUID();
  const ends = [
    readUntil(shell.stdout, mark, 3, invocation.stdout),
    readUntil(shell.stderr, mark, 0, invocation.stderr),
  ] as const;
  shell.stdin.write(`${script}; printf '${mark}%03d' $?; printf ${mark} >&2\n`);
  return {
    group: shell.pid,
    code: Promise.all(ends).then(([code]) => (code === null || Number(code) > HIGHEST_OWN_CODE ? null : Number(code))),
    abandon() {
      shell.stdout.destroy();
      shell.stderr.destroy();
    },
    release() {
      if (idle.size >= IDLE_KEPT || !shell.stdout.readable || !shell.stderr.readable) dismiss(shell);
      else idle.set(shell, setTimeout(dismiss, IDLE_MS, shell).unref());
    },
  };
}
