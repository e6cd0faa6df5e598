import type { CheckResult } from '@countersign/shared';
import type { Workplace } from '../../core/model/jobs.ts';

/** Decides whether a command failed for want of a host. If so it has not judged the code, and no writer is paid for it. */
export class RefusalBlame {
  /** `harmless` are the commands that have passed although hosts were refused to them, as a tool's telemetry is. */
  constructor(private harmless: NonNullable<Workplace['harmlessRefusals']> = []) {}

  judge(check: CheckResult, refused: string[]): CheckResult {
    if (refused.length === 0) return check;
    if (check.status === 'passed') {
      this.harmless = [...this.harmless, { command: check.command, refusedHosts: refused }];
      return { ...check, refusedHosts: refused };
    }
    // The setting `test` may join several checks.
    const commands = [check.command, ...check.command.split(' && ')];
    const notNeeded = this.harmless.flatMap(({ command, refusedHosts = [] }) =>
      commands.includes(command) ? refusedHosts : [],
    );
    const refusedHosts = refused.filter((host) => !notNeeded.includes(host));
    return refusedHosts.length > 0 ? { ...check, status: 'error', refusedHosts } : check;
  }
}
