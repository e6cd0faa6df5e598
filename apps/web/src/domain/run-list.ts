import type { RunState, RunSummary } from '@countersign/shared';
import { flagLabels, REASON_LABELS, runHeadline } from '@countersign/shared/wording';
import { hasEveryWord } from '../ui/text-search.ts';

/** Runs are grouped by who acts next. */
export const GROUPS = [
  'Needs you',
  'Working',
  'Waiting',
  'Ready, nothing flagged',
  'Ready, worth a look',
  'Done',
] as const;
export type RunGroup = (typeof GROUPS)[number];

const GROUP_OF: Record<RunState, RunGroup> = {
  needs_operator: 'Needs you',
  running: 'Working',
  queued: 'Waiting',
  waiting: 'Waiting',
  paused: 'Waiting',
  ready: 'Ready, nothing flagged',
  merged: 'Done',
  stopped: 'Done',
  rejected: 'Done',
};

const groupOf = ({ state, flags }: RunSummary): RunGroup =>
  state === 'ready' && flags.length > 0 ? 'Ready, worth a look' : GROUP_OF[state];

export interface RunFilters {
  q?: string;
  repo?: string;
  batch?: string;
  /** A run state, or `archived`. */
  state?: string;
}

/** Searches what names a run, and why it stands where it does. */
export function matchesText(run: RunSummary, text: string): boolean {
  const { title, id, branch, repo, batch, agent, reason, detail } = run;
  const why = [
    runHeadline(run),
    reason,
    reason && REASON_LABELS[reason],
    detail,
    ...(run.state === 'ready' ? flagLabels(run) : []),
  ];
  return hasEveryWord([title, id, branch, repo, batch, agent, ...why].join(' '), text);
}

export function matchesFilters(run: RunSummary, { q, repo, state, batch }: RunFilters): boolean {
  if (run.archived !== (state === 'archived')) return false;
  if (state && state !== 'archived' && run.state !== state) return false;
  if (batch && run.batch !== batch) return false;
  return (!repo || run.repo === repo) && (!q || matchesText(run, q));
}

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Waiting runs in the order they will start, finished ones latest first, and the rest by age so that rows stay put. */
function compareWithinGroup(group: RunGroup, a: RunSummary, b: RunSummary): number {
  if (group === 'Waiting') return b.priority - a.priority || compare(a.createdAt, b.createdAt);
  if (group === 'Needs you' || group === 'Working') return compare(a.createdAt, b.createdAt);
  return compare(b.updatedAt, a.updatedAt);
}

export function groupRuns(runs: RunSummary[]): { group: RunGroup; runs: RunSummary[] }[] {
  return GROUPS.map((group) => ({
    group,
    runs: runs.filter((run) => groupOf(run) === group).sort((a, b) => compareWithinGroup(group, a, b)),
  })).filter(({ runs }) => runs.length > 0);
}

export function inListOrder(runs: RunSummary[]): RunSummary[] {
  return groupRuns(runs).flatMap((each) => each.runs);
}
