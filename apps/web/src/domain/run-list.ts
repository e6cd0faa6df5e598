import type { RunState, RunSummary } from '@countersign/shared';
import { hasEveryWord } from '../ui/text-search.ts';

/** Runs are grouped by who acts next. */
export const GROUPS = ['Needs you', 'Working', 'Waiting', 'Ready', 'Done'] as const;
export type Group = (typeof GROUPS)[number];

export const GROUP_OF: Record<RunState, Group> = {
  needs_operator: 'Needs you',
  running: 'Working',
  queued: 'Waiting',
  waiting: 'Waiting',
  paused: 'Waiting',
  ready: 'Ready',
  merged: 'Done',
  stopped: 'Done',
  rejected: 'Done',
};

export interface Filters {
  q?: string;
  repo?: string;
  /** A run state, or `archived`. */
  state?: string;
}

export function matchesText(run: RunSummary, text: string): boolean {
  return hasEveryWord(`${run.title} ${run.id} ${run.branch} ${run.repo} ${run.agent ?? ''}`, text);
}

export function matches(run: RunSummary, { q, repo, state }: Filters): boolean {
  if (run.archived !== (state === 'archived')) return false;
  if (state && state !== 'archived' && run.state !== state) return false;
  return (!repo || run.repo === repo) && (!q || matchesText(run, q));
}

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Waiting runs stand in the order they will start; ended ones latest first. Live rows keep still. */
function withinGroup(group: Group, a: RunSummary, b: RunSummary): number {
  if (group === 'Waiting') return b.priority - a.priority || compare(a.createdAt, b.createdAt);
  if (group === 'Ready' || group === 'Done') return compare(b.updatedAt, a.updatedAt);
  return compare(a.createdAt, b.createdAt);
}

export function grouped(runs: RunSummary[]): { group: Group; runs: RunSummary[] }[] {
  return GROUPS.map((group) => ({
    group,
    runs: runs.filter((run) => GROUP_OF[run.state] === group).sort((a, b) => withinGroup(group, a, b)),
  })).filter(({ runs }) => runs.length > 0);
}

export function inListOrder(runs: RunSummary[]): RunSummary[] {
  return grouped(runs).flatMap((each) => each.runs);
}
