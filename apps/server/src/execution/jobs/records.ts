// What a runner leaves on disk about a live step, for another runner to read if it dies.

import { mkdirSync, writeFileSync } from 'node:fs';
import { NetworkSettings, Telemetry } from '@countersign/shared';
import { z } from 'zod';
import type { StepKey } from '../../core/model/jobs.ts';
import { AgentResult } from '../../core/model/results.ts';
import { hasCode } from '../../error-code.ts';
import { sha256 } from '../../hash.ts';
import type { Home } from '../../home.ts';
import { readJson } from '../../workspace/files/json-file.ts';
import { readState } from '../../workspace/files/state-file.ts';
import { ProcessId } from '../processes/table.ts';
import { nameOf, stepFile } from '../step-files.ts';

export const Claim = z.object({
  runner: ProcessId,
  repo: z.string(),
  branch: z.string(),
  sandbox: z.enum(['auto', 'required', 'off']),
  network: NetworkSettings.optional(),
  /**
   * The names of withheld variables and copied files, from which recovery finds the secrets to scrub. A claim that an
   * earlier release wrote lacks them.
   */
  withheld: z.array(z.string()).default([]),
  copy: z.array(z.string()).default([]),
});
export type Claim = z.infer<typeof Claim>;

export const Progress = z.object({
  elapsedMs: z.number().default(0),
  process: ProcessId.optional(),
  /** Set once an agent's process is to be started. */
  agent: z.object({ telemetry: Telemetry, hasStatusFile: z.boolean() }).optional(),
  /** A writer's answer, saved before its commit, which hooks can make slow. */
  answered: AgentResult.optional(),
  /**
   * Written by 0.1.0, whose readers and checks worked in the run's worktree: the commit to reset that to if the runner
   * dies.
   */
  restore: z.object({ to: z.string() }).optional(),
});
export type Progress = z.infer<typeof Progress>;

export const markerOf = (home: Home, key: StepKey): string => sha256(`${home.root}/${nameOf(key)}`).slice(0, 24);

/** Records that this runner has the step. Returns false if the step has been launched before. */
export function writeClaim(home: Home, key: StepKey, claim: Claim): boolean {
  mkdirSync(home.step(key.runId, key.stepId), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(stepFile(home, key, 'claim.json'), JSON.stringify(claim), { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

export const readClaim = (home: Home, key: StepKey): Claim | null =>
  Claim.safeParse(readJson(stepFile(home, key, 'claim.json'))).data ?? null;

export const readProgress = (home: Home, key: StepKey): Progress =>
  Progress.safeParse(readState(stepFile(home, key, 'progress.json'))).data ?? { elapsedMs: 0 };
