// What becomes of a job on a machine that has no sandbox.
import type { SandboxProblem } from '@countersign/shared';
import { noSandboxCause } from '@countersign/shared/wording';
import type { AbortedResult } from '../../core/model/results.ts';
import { NoSandboxError } from '../sandbox/availability.ts';
import { type JobContext, type JobContextOptions, openJobContext } from './context.ts';
import type { JobOutcome } from './step.ts';

export const refusedWithoutSandbox = (noSandbox: SandboxProblem): JobOutcome<AbortedResult> => ({
  kind: 'aborted',
  exit: 'crashed',
  message: noSandboxCause(noSandbox),
  noSandbox,
});

/**
 * For tidying up, which runs only git. Without a sandbox that can still be done, unless git has a filter or a merge
 * driver to run: asking to confine anything then throws.
 */
export async function openGitOnlyContext(options: JobContextOptions): Promise<JobContext> {
  try {
    return await openJobContext(options);
  } catch (error) {
    if (!(error instanceof NoSandboxError)) throw error;
    const refuse = (): never => {
      throw error;
    };
    const context = await openJobContext({ ...options, surroundings: { ...options.surroundings, sandbox: 'off' } });
    return { ...context, location: { ...context.location, confinement: refuse }, confine: refuse, inCheckout: refuse };
  }
}
