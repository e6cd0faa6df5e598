import type { RunGroup } from '../run-order.ts';
import type { RunSummary } from '../views/run.ts';
import { flagLabels } from './flags.ts';
import { REASON_LABELS } from './labels.ts';
import { runHeadline } from './status.ts';

export const GROUP_LABELS: Record<RunGroup, string> = {
  needs_you: 'Needs you',
  working: 'Working',
  waiting: 'Waiting',
  ready: 'Ready, nothing flagged',
  flagged: 'Ready, worth a look',
  done: 'Done',
};

/** What a search looks through beside `detail`: what names a run, and why it stands where it does. */
export function searchedText(run: RunSummary): string {
  const { title, id, branch, repo, batch, agent, reason } = run;
  const why = [
    runHeadline(run),
    reason,
    reason && REASON_LABELS[reason],
    ...(run.state === 'ready' ? flagLabels(run) : []),
  ];
  return [title, id, branch, repo, batch, agent, ...why].join(' ');
}
