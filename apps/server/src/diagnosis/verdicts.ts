import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import type { Diagnosis } from '@countersign/shared';

const PATIENCE_MS = 30_000;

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

export interface Reply {
  succeeded: boolean;
  /** Both streams, as tools differ in which they use. */
  output: string;
}

/** Asks a program a question about itself, away from any repository whose settings it might obey. */
export function ask([program = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<Reply> {
  return new Promise((resolve) => {
    const options = { env, cwd: tmpdir(), timeout: PATIENCE_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const silence = error?.killed ? `no answer in ${PATIENCE_MS / 1000} seconds` : (error?.message ?? '');
      resolve({ succeeded: !error, output: `${stdout}${stderr}`.trim() || silence });
    });
    child.stdin?.end();
  });
}

export const versionIn = (text: string): string | null => /\d+\.\d+(\.\d+)?/.exec(text)?.[0] ?? null;
