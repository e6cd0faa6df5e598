import { groupOf, type RunFilter, type RunGroup, type RunSummary } from '@countersign/shared';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { inListOrder, type ShownGroup } from '../../domain/run-list.ts';
import { loadMore, matchesFilter } from '../../live/run-list.ts';
import { runCache } from '../../live/runs.ts';
import { useHasRole } from '../../live/session.ts';
import { useKeys } from '../../ui/keys.ts';
import { useMedia } from '../../ui/media.ts';
import { usePlace } from '../../ui/places.ts';
import { toastError } from '../../ui/toasts.tsx';
import { useWindowList } from '../../ui/window-list.ts';
import { BulkBar } from './bulk-bar.tsx';
import { GroupHeading, MoreRow } from './group-rows.tsx';
import { RunRow } from './run-row.tsx';

type Item =
  { kind: 'run'; key: string; run: RunSummary } | { kind: 'heading' | 'more'; key: string; shown: ShownGroup };

const HEIGHTS = { heading: 33, more: 45, row: 57, narrowRow: 122 };

function itemsOf(groups: ShownGroup[]): Item[] {
  return groups.flatMap((shown): Item[] => [
    { kind: 'heading', key: shown.group, shown },
    ...shown.runs.map((run) => ({ kind: 'run', key: run.id, run }) as const),
    ...(shown.more > 0 ? [{ kind: 'more', key: `more ${shown.group}`, shown } as const] : []),
  ]);
}

/** Loads more of a group, and gives the ids of all its runs that are known then, in order. */
async function loadGroup(filter: RunFilter, group: RunGroup, all: boolean): Promise<string[]> {
  await loadMore(filter, group, { all });
  const known = [...runCache.getState().runs.values()];
  return inListOrder(known.filter((run) => groupOf(run) === group && matchesFilter(run, filter))).map(({ id }) => id);
}

function useSelection(): [ReadonlySet<string>, (ids: string[], selected: boolean) => void] {
  const [selectedIds, update] = usePlace<string[]>('selected-runs', []);
  const select = useCallback(
    (ids: string[], selected: boolean) => {
      const touched = new Set(ids);
      update((before) => [...before.filter((id) => !touched.has(id)), ...(selected ? ids : [])]);
    },
    [update],
  );
  return [useMemo(() => new Set(selectedIds), [selectedIds]), select];
}

const focusedRun = (): string | undefined => document.activeElement?.closest<HTMLElement>('[data-run]')?.dataset.run;

export function RunList({ filter, groups }: { filter: RunFilter; groups: ShownGroup[] }): ReactNode {
  const items = useMemo(() => itemsOf(groups), [groups]);
  const loading = useMutation({
    mutationFn: ({ group, all = false }: { group: RunGroup; all?: boolean }) => loadGroup(filter, group, all),
    onError: toastError,
  });
  const [selection, select] = useSelection();
  // The row that had the focus last, from which `j` and `k` go on.
  const [cursor, setCursor] = usePlace('run-cursor', '');
  const [toFocus, setToFocus] = useState<string | null>(null);
  const onSelect = useHasRole('operator') ? select : undefined;
  const rowHeight = useMedia('(min-width: 64rem)') ? HEIGHTS.row : HEIGHTS.narrowRow;
  const { container, list } = useWindowList({
    count: items.length,
    getItemKey: useCallback((index: number) => items[index]?.key ?? '', [items]),
    estimateSize: (index) => ({ ...HEIGHTS, run: rowHeight })[items[index]?.kind ?? 'run'],
  });
  // The row may only be rendered once the list has scrolled to it.
  useEffect(() => {
    const link = toFocus && container.current?.querySelector<HTMLElement>(`[data-run="${toFocus}"] a`);
    if (!link) return;
    link.focus({ preventScroll: true });
    setToFocus(null);
  });
  const rememberRow = useCallback((id: string) => setCursor(() => id), [setCursor]);
  function toggleFocused(): void {
    const id = toFocus ?? focusedRun();
    if (id) onSelect?.([id], !selection.has(id));
  }
  /** The focus goes to the first of the new rows, since the button that had it moves out of sight. */
  function showMore({ group, runs }: ShownGroup): void {
    const onSuccess = (ids: string[]): void => setToFocus(ids[ids.indexOf(runs.at(-1)?.id ?? '') + 1] ?? null);
    if (!loading.isPending) loading.mutate({ group }, { onSuccess });
  }
  function selectGroup({ group, runs, more }: ShownGroup, selected: boolean): void {
    if (selected && more > 0) loading.mutate({ group, all: true }, { onSuccess: (ids) => select(ids, true) });
    else
      select(
        runs.map(({ id }) => id),
        selected,
      );
  }
  function moveCursor(step: 1 | -1): void {
    const rows = items.filter(({ kind }) => kind === 'run' || (kind === 'more' && step === 1));
    // At either end the focus stays, or comes back to that row.
    const at = rows.findIndex((row) => row.key === (toFocus ?? cursor));
    const next = rows[at + step] ?? rows[at];
    if (!next) return;
    if (next.kind === 'run') setToFocus(next.key);
    else showMore(next.shown);
    list.scrollToIndex(items.indexOf(next));
  }
  function rowOf(item: Item): ReactNode {
    if (item.kind === 'run')
      return <RunRow run={item.run} selected={selection.has(item.key)} onFocus={rememberRow} onSelect={onSelect} />;
    const { shown } = item;
    if (item.kind === 'more') {
      const isLoading = loading.isPending && loading.variables.group === shown.group;
      return <MoreRow shown={shown} isLoading={isLoading} onMore={() => showMore(shown)} />;
    }
    const isSelected = shown.more === 0 && shown.runs.every(({ id }) => selection.has(id));
    return (
      <GroupHeading shown={shown} isSelected={isSelected} onSelect={onSelect && ((on) => selectGroup(shown, on))} />
    );
  }
  const selected = groups.flatMap(({ runs }) => runs.filter(({ id }) => selection.has(id)));
  useKeys({
    j: () => moveCursor(1),
    k: () => moveCursor(-1),
    x: toggleFocused,
  });
  return (
    <section aria-label="Run list" className="card overflow-clip">
      <div ref={container} className="relative -mt-px" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, key, start }) => {
          const item = items[index];
          if (!item) return null;
          return (
            <div
              key={key}
              ref={list.measureElement}
              data-index={index}
              className="absolute inset-x-0 border-t"
              style={{ top: start - list.options.scrollMargin }}
            >
              {rowOf(item)}
            </div>
          );
        })}
      </div>
      <BulkBar runs={selected} onDeselect={() => select([...selection], false)} />
    </section>
  );
}
