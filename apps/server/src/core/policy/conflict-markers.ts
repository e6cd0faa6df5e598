import type { RunRecord } from '../model/run.ts';
import { agentResult, isWriterStep } from '../model/steps.ts';

/**
 * The commits whose conflict markers the head may keep: the base, and the last head that passed its checks. None if only
 * writers' plain edits have come since, as a task may well add a file about conflicts.
 */
export function markersAsIn({ base, steps, work, merge }: RunRecord): string[] {
  const passed = steps.findLast(
    ({ order, result }) =>
      order.kind === 'verify' && result?.kind === 'verify' && ['passed', 'skipped'].includes(result.status),
  );
  const since = work.heads.slice(work.heads.findLastIndex(({ head }) => head === passed?.head) + 1);
  const isPlainEdit = (stepId: string | null): boolean =>
    steps.some((step) => step.id === stepId && isWriterStep(step) && !agentResult(step)?.commit?.broughtCommits);
  const mayHaveMarkers = merge.conflicts.length > 0 || !since.every(({ stepId }) => isPlainEdit(stepId));
  return mayHaveMarkers ? [base, ...(passed ? [passed.head] : [])] : [];
}

/** What is known of conflict markers at the head. No clearance waives them, as such a commit is never what was meant. */
export function markersAtHead(run: RunRecord): 'none' | 'found' | 'unknown' {
  const { verification } = run.checks;
  if (verification?.head !== run.head) return markersAsIn(run).length > 0 ? 'unknown' : 'none';
  const result = run.steps.findLast(({ id }) => id === verification.stepId)?.result;
  const checks = result?.kind === 'verify' ? result.checks : [];
  return checks.some(({ command, status }) => command === 'conflicts' && status === 'failed') ? 'found' : 'none';
}
