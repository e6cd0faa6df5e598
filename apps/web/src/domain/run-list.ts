import {
  groupOf,
  placeInList,
  RUN_GROUPS,
  type RunFilter,
  type RunGroup,
  type RunState,
  type RunSummary,
} from '@countersign/shared';
import { STATE_LABELS } from '@countersign/shared/wording';
import type { Unloaded } from '../live/run-list.ts';

/** The filters as the address holds them. */
export interface FilterParams {
  q?: string;
  repo?: string;
  batch?: string;
  /** A run state, or `archived`. */
  state?: string;
}

export function filterOf({ q, repo, batch, state }: FilterParams): RunFilter {
  return {
    search: q?.trim() || undefined,
    repo: repo || undefined,
    batch: batch || undefined,
    state: state && Object.hasOwn(STATE_LABELS, state) ? (state as RunState) : undefined,
    archived: state === 'archived' || undefined,
  };
}

export function inListOrder(runs: RunSummary[]): RunSummary[] {
  return runs
    .map((run) => ({ run, place: placeInList(run) }))
    .sort((a, b) => Number(a.place > b.place) - Number(a.place < b.place))
    .map(({ run }) => run);
}

export interface ShownGroup {
  group: RunGroup;
  runs: RunSummary[];
  /** How many more there are after these. */
  more: number;
}

/** A run that is known but lies past the loaded part of its group is left out, since those before it may be missing. */
export function groupRuns(
  runs: RunSummary[],
  unloaded: Unloaded = {},
  totals: { group: RunGroup; total: number }[] = [],
): ShownGroup[] {
  const ordered = inListOrder(runs);
  return RUN_GROUPS.map((group) => {
    const [known, rest] = [ordered.filter((run) => groupOf(run) === group), unloaded[group]];
    if (!rest) return { group, runs: known, more: 0 };
    const shown = known.filter((run) => placeInList(run) <= rest.after);
    const { total } = totals.find((each) => each.group === group) ?? rest;
    return { group, runs: shown, more: Math.max(0, total - shown.length) };
  }).filter(({ runs, more }) => runs.length + more > 0);
}
