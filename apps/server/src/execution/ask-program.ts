import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import type { ProgramAnswer } from '../engines/engine.ts';

const TIMEOUT_MS = 30_000;

/** Runs a command such as `git --version`, outside any repository whose settings the program might obey. */
export function askProgram([program = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<ProgramAnswer> {
  return new Promise((resolve) => {
    const options = { env, cwd: tmpdir(), timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const reason = error?.killed ? `no answer in ${TIMEOUT_MS / 1000} seconds` : (error?.message ?? '');
      resolve({ succeeded: !error, timedOut: error?.killed === true, output: `${stdout}${stderr}`.trim() || reason });
    });
    child.stdin?.end();
  });
}

export const versionIn = (text: string): string | null => /\d+\.\d+(\.\d+)?/.exec(text)?.[0] ?? null;
