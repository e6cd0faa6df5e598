import type { CheckResult } from '@countersign/shared';
import { describeRefusedHosts } from '@countersign/shared/wording';
import { question, questionWithCause } from '../decision/flow.ts';
import type { Question } from '../model/position.ts';
import type { RunRecord } from '../model/run.ts';
import type { Step } from '../model/steps.ts';
import { verificationAtHead } from './gate.ts';
import { testCommand } from './test-command.ts';

export const checksOf = (step: Step | undefined): CheckResult[] =>
  step?.result && 'checks' in step.result ? step.result.checks : [];

export const firstFailure = (checks: CheckResult[]): CheckResult | undefined =>
  checks.find(({ status }) => status === 'failed' || status === 'error');

function verifyStepAtHead(run: RunRecord): Step | undefined {
  const stepId = verificationAtHead(run)?.stepId;
  return run.steps.find(({ id }) => id === stepId);
}

export const checksAtHead = (run: RunRecord): CheckResult[] => checksOf(verifyStepAtHead(run));

function outsidePathAtHead(run: RunRecord): string | undefined {
  const result = run.checkedFolder && verifyStepAtHead(run)?.result;
  return result?.kind === 'verify' ? result.outsidePath : undefined;
}

/** A subfolder's checks say nothing of a change outside it, so such a head gets those of the top too. */
export const topCommandsAtHead = (run: RunRecord): string[] =>
  outsidePathAtHead(run) === undefined ? [] : (run.checkedFolder?.topCommands ?? []);

/** Says what the head changes that no check is for, if the run's checks are a subfolder's and the top has none. */
export function uncheckedChange(run: RunRecord): string | null {
  const path = outsidePathAtHead(run);
  if (path === undefined || run.checkedFolder?.topCommands !== null) return null;
  return `its checks cover only ${run.checkedFolder.path}, and it also changes ${path}`;
}

/** Checks given in the request are the task's goal, so only the repository's own are expected to pass on the base. */
export function baseChecks({ settings, repositoryChecks }: RunRecord): string[] {
  return settings.checkBase ? settings.verify.filter((command) => repositoryChecks.includes(command)) : [];
}

export const failureVerb = (check: CheckResult | undefined): string =>
  check?.cutShort === 'timeout' ? 'times out' : 'fails';

/** Nothing is installed for a Python project without a lock file, so its checks have only the machine's packages. */
export function cureForMissingPackage(check: CheckResult | undefined): string {
  const name = /No module named '?(\w+)/.exec(check?.output ?? '')?.[1];
  if (!name || !check || !/(^|[\s(])python3? /.test(check.command) || / run /.test(check.command)) return '';
  return ` Python lacks ${name}, and packages are installed only from a lock file. Commit one, as \`uv lock\` writes it, and submit again. Or reconfigure with a setup such as \`python3 -m venv .venv && .venv/bin/pip install -e . pytest\`, and checks that call \`.venv/bin/python\`.`;
}

export function cannotStart(check: CheckResult | undefined): Question {
  if (check?.refusedHosts && check.cutShort !== 'watcher') {
    const cure =
      'Then resume. If the host is not the cause, list it under `network.ignore` and resume, which lets a writer have the failure.';
    const detail = `\`${check.command}\` ${failureVerb(check)}, perhaps because it could not connect. ${describeRefusedHosts(check.refusedHosts)} ${cure}`;
    return question('verify_error', detail, check.output);
  }
  return check?.cutShort === 'watcher'
    ? question(
        'verify_error',
        `The check \`${check.command}\` watches for changes, so it never ends. Reconfigure the run with a command that runs once.`,
        check.output,
      )
    : questionWithCause(
        'verify_error',
        `The check \`${check?.command}\` could not start. Mend it, then resume.${cureForMissingPackage(check)}`,
        check?.output,
      );
}

/** Once a task has tests of its own, they must go on passing, whether or not `verify` runs them. */
export function commandsAtHead(run: RunRecord): string[] {
  const [{ verify }, test] = [run.settings, testCommand(run)];
  const guarded = test !== null && !verify.includes(test) && run.plan.pieces.some(({ tests }) => tests.length > 0);
  return guarded ? [...verify, test] : verify;
}
