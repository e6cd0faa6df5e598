// What must hold of a branch's commits, and not only of its head, before they are delivered.
import type { HistoryFinding } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import type { Step } from '../model/steps.ts';
import { checksOf, firstFailure } from './checks.ts';

const LISTED = 50;

/** The latest step of that kind that has judged the head. */
const latestAtHead = ({ steps, head }: RunRecord, kind: 'scan' | 'pre_push'): Step | undefined =>
  steps.findLast(
    (step) =>
      step.order.kind === kind &&
      step.head === head &&
      !step.cancelled &&
      step.result &&
      step.result.kind !== 'aborted',
  );

/** Whether each of the heads was made by one commit that went through the guard. */
function wereGuarded({ steps }: RunRecord, heads: RunRecord['work']['heads']): boolean {
  return heads.every(({ stepId }) => {
    const result = steps.findLast(({ id }) => id === stepId)?.result;
    if (result?.kind === 'undo') return true;
    return (result?.kind === 'agent' || result?.kind === 'commit') && !result.commit?.broughtCommits;
  });
}

/** The branch may hold commits that Countersign did not make, such as a person's. */
export const hasUnguardedCommits = (run: RunRecord): boolean => !wereGuarded(run, run.work.heads);

export function unclearedFindings(run: RunRecord): HistoryFinding[] {
  const result = latestAtHead(run, 'scan')?.result;
  return result?.kind === 'scan' ? result.findings.filter(({ id }) => !run.work.clearedHistory.includes(id)) : [];
}

export const passedScan = (run: RunRecord): boolean =>
  latestAtHead(run, 'scan') !== undefined && unclearedFindings(run).length === 0;

export function listFindings(findings: HistoryFinding[]): string {
  const lines = [...new Set(findings.map(({ text }) => text))];
  return [...lines.slice(0, LISTED), ...(lines.length > LISTED ? [`And ${lines.length - LISTED} more.`] : [])].join(
    '\n',
  );
}

export function passedPrePush(run: RunRecord): boolean {
  const step = latestAtHead(run, 'pre_push');
  return step !== undefined && firstFailure(checksOf(step)) === undefined;
}

export const mayPush = (run: RunRecord): boolean => passedScan(run) && passedPrePush(run);

/** Where the remote was last known to have the run's branch. */
export const remoteTipOf = ({ forge }: RunRecord): string | null =>
  forge.pullRequest?.head ?? forge.published ?? forge.pushed?.head ?? null;

/**
 * The pre-push hook's refusal of the head. A fix on top would push the refused commits with it, so the fix `replaces`
 * all that are unpushed. That is undefined if some are not Countersign's own.
 */
export function refusedPush(run: RunRecord): { output: string; replaces: string | undefined } | null {
  const failure = firstFailure(checksOf(latestAtHead(run, 'pre_push')));
  if (failure?.status !== 'failed') return null;
  const { heads } = run.work;
  const pushed = remoteTipOf(run);
  const since = heads.findIndex(({ head }) => head === pushed);

  const isOurs = (pushed === null || since >= 0) && wereGuarded(run, heads.slice(since + 1));
  return { output: failure.output, replaces: isOurs ? (pushed ?? run.base) : undefined };
}
