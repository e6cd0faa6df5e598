import type { EventFilter, EventKind } from '@countersign/shared';
import { actorName, EVENT_KIND_LABELS } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { trpc } from '../../live/client.ts';
import { useRunList } from '../../live/run-list.ts';
import { useRuns, useSummary } from '../../live/runs.ts';
import { Select } from '../../ui/fields.tsx';

/** The filters as the address holds them. */
export type EventSearch = Partial<Record<'kind' | 'run' | 'by', string>>;

const RUNS_OFFERED = 200;

/** A kind that is not on offer is no filter. */
export function filterOf({ kind, run, by }: EventSearch, kinds: EventKind[]): EventFilter {
  const chosen = kinds.find((each) => each === kind);
  return { kind: chosen && [chosen], runId: run, by };
}

interface Props {
  search: EventSearch;
  kinds: EventKind[];
  onChange(search: EventSearch): void;
}

export function EventFilters({ search, kinds, onChange }: Props): ReactNode {
  useRunList();
  const chosenRun = useSummary(search.run);
  const runs = useRuns();
  const people = useQuery(trpc.audit.people.queryOptions()).data?.people ?? [];
  const latest = [...runs.values()].sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)).slice(0, RUNS_OFFERED);
  const withChosen = (offered: string[], chosen: string | undefined): string[] =>
    chosen && !offered.includes(chosen) ? [chosen, ...offered] : offered;
  const runIds = withChosen(
    latest.map(({ id }) => id),
    search.run,
  );
  return (
    <div className="grid grid-cols-2 gap-2 sm:flex">
      <Select
        aria-label="Run"
        value={search.run ?? ''}
        options={[['', 'All runs'], ...runIds.map((id) => [id, (runs.get(id) ?? chosenRun)?.title ?? id] as const)]}
        onPick={(run) => onChange({ ...search, run })}
        className="col-span-2 sm:w-64"
      />
      <Select
        aria-label="Kind"
        value={filterOf(search, kinds).kind?.[0] ?? ''}
        options={[['', 'All kinds'], ...kinds.map((kind) => [kind, EVENT_KIND_LABELS[kind]] as const)]}
        onPick={(kind) => onChange({ ...search, kind })}
        className="sm:w-48"
      />
      <Select
        aria-label="Person"
        value={search.by ?? ''}
        options={[['', 'Anyone'], ...withChosen(people, search.by).map((name) => [name, actorName(name)] as const)]}
        onPick={(by) => onChange({ ...search, by })}
        className="sm:w-44"
      />
    </div>
  );
}
