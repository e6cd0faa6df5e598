import type { CheckResult } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import { checksOf } from './checks.ts';

/**
 * The checks that have passed in this run although hosts were refused to them, as a tool's telemetry is. They do not
 * need those hosts, so a later failure is the code's.
 */
export function harmlessRefusals(run: RunRecord): Pick<CheckResult, 'command' | 'refusedHosts'>[] {
  return run.steps
    .flatMap(checksOf)
    .flatMap(({ command, status, refusedHosts }) =>
      status === 'passed' && refusedHosts ? { command, refusedHosts } : [],
    );
}
