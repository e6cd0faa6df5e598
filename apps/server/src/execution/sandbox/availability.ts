import { execFile } from 'node:child_process';
import { findExecutable } from '../executables.ts';
import { ISOLATION } from './isolation.ts';

export type SandboxSupport = { bubblewrap: string } | { problem: string };

/** The paths of the bubblewraps that passed the trial. One that failed is tried again, as it may have been repaired. */
const working = new Set<string>();

/** Tries bubblewrap out: it is often installed where the kernel will not let it work. */
export async function sandboxSupport(path: string | undefined): Promise<SandboxSupport> {
  if (process.platform !== 'linux') return { problem: 'bubblewrap runs only on Linux' };
  const bubblewrap = findExecutable('bwrap', path);
  if (!bubblewrap) return { problem: 'bubblewrap (bwrap) is not on PATH' };
  if (working.has(bubblewrap)) return { bubblewrap };
  const failure = await new Promise<string | null>((resolve) => {
    execFile(bubblewrap, [...ISOLATION, '/bin/sh', '-c', ':'], (error, _, stderr) =>
      resolve(error && (stderr.trim() || error.message)),
    );
  });
  if (failure !== null) return { problem: `bubblewrap does not work here (${failure})` };
  working.add(bubblewrap);
  return { bubblewrap };
}

export async function sandboxWorks(env: NodeJS.ProcessEnv = process.env): Promise<boolean> {
  return 'bubblewrap' in (await sandboxSupport(env.PATH));
}
