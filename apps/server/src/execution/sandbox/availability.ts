// Whether the sandbox works here, and the rule that nothing runs without it unless it is turned off.
import { execFile } from 'node:child_process';
import { type ConfinementSettings, type SandboxProblem, sandboxInEffect } from '@countersign/shared';
import { noSandboxCause } from '@countersign/shared/wording';
import { findExecutable } from '../executables.ts';
import { notInstalled, notLinux, OFF_WITH_ALLOW_LIST, refusedByKernel, THIS_SYSTEM } from './cures.ts';
import { ISOLATION } from './isolation.ts';

const TRIAL_MS = 30_000;

type SandboxSupport = { bubblewrap: string; problem: null } | { bubblewrap: null; problem: SandboxProblem };

export class NoSandboxError extends Error {
  constructor(readonly problem: SandboxProblem) {
    super(noSandboxCause(problem));
  }
}

/**
 * Tries bubblewrap out: it is often installed where the kernel will not let it work. No answer is remembered, as it may
 * be installed, removed or forbidden at any time.
 */
export async function sandboxSupport(path: string | undefined, options: string[] = []): Promise<SandboxSupport> {
  if (process.platform !== 'linux') return { bubblewrap: null, problem: notLinux(process.platform) };
  const bubblewrap = findExecutable('bwrap', path);
  if (!bubblewrap) return { bubblewrap: null, problem: notInstalled(THIS_SYSTEM) };
  const failure = await new Promise<string | null>((resolve) => {
    execFile(bubblewrap, [...ISOLATION, ...options, '/bin/sh', '-c', ':'], { timeout: TRIAL_MS }, (error, _, stderr) =>
      resolve(error && (stderr.trim() || `it ended with ${error.signal ?? error.code}`)),
    );
  });
  return failure === null
    ? { bubblewrap, problem: null }
    : { bubblewrap: null, problem: refusedByKernel(THIS_SYSTEM, failure) };
}

export async function sandboxWorks(env: NodeJS.ProcessEnv = process.env): Promise<boolean> {
  return (await sandboxSupport(env.PATH)).problem === null;
}

async function supportUnder(
  { sandbox, network }: ConfinementSettings,
  env: NodeJS.ProcessEnv,
): Promise<SandboxSupport> {
  if (sandbox === 'off') return { bubblewrap: null, problem: OFF_WITH_ALLOW_LIST };
  return sandboxSupport(env.PATH, network ? ['--unshare-net'] : []);
}

/** What keeps steps from running under these settings, if anything does. */
export async function sandboxProblem(
  settings: ConfinementSettings,
  env: NodeJS.ProcessEnv,
): Promise<SandboxProblem | null> {
  return sandboxInEffect(settings) === 'off' ? null : (await supportUnder(settings, env)).problem;
}

/** The bubblewrap that confines a job. Null only if the sandbox is turned off: without one, this throws. */
export async function requireBubblewrap(settings: ConfinementSettings, env: NodeJS.ProcessEnv): Promise<string | null> {
  if (sandboxInEffect(settings) === 'off') return null;
  const { bubblewrap, problem } = await supportUnder(settings, env);
  if (problem) throw new NoSandboxError(problem);
  return bubblewrap;
}
