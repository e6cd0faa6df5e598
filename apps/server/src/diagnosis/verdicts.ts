import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import type { Diagnosis } from '@countersign/shared';

const TIMEOUT_MS = 30_000;

export const ok = (subject: string, detail: string): Diagnosis => ({
  subject,
  status: 'ok',
  detail,
  cure: null,
  version: null,
});

export const warning = (subject: string, detail: string, cure: string): Diagnosis => ({
  ...ok(subject, detail),
  status: 'warning',
  cure,
});

export const fault = (subject: string, detail: string, cure: string): Diagnosis => ({
  ...ok(subject, detail),
  status: 'fault',
  cure,
});

export interface ProgramAnswer {
  succeeded: boolean;
  /** Both streams, as tools differ in which they use. */
  output: string;
}

/** Asks a program a question about itself, away from any repository whose settings it might obey. */
export function ask([program = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<ProgramAnswer> {
  return new Promise((resolve) => {
    const options = { env, cwd: tmpdir(), timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const reason = error?.killed ? `no answer in ${TIMEOUT_MS / 1000} seconds` : (error?.message ?? '');
      resolve({ succeeded: !error, output: `${stdout}${stderr}`.trim() || reason });
    });
    child.stdin?.end();
  });
}

export const versionIn = (text: string): string | null => /\d+\.\d+(\.\d+)?/.exec(text)?.[0] ?? null;
