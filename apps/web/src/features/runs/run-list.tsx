import type { RunSummary } from '@countersign/shared';
import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { groupRuns, type RunGroup } from '../../domain/run-list.ts';
import { useHasRole } from '../../live/session.ts';
import { useKeys } from '../../ui/keys.ts';
import { useMedia } from '../../ui/media.ts';
import { usePlace } from '../../ui/places.ts';
import { useWindowList } from '../../ui/window-list.ts';
import { BulkBar } from './bulk-bar.tsx';
import { RunRow } from './run-row.tsx';

type Item = { key: string; run: RunSummary } | { key: string; group: RunGroup; runs: RunSummary[] };

const HEIGHTS = { heading: 33, row: 57, narrowRow: 122 };

function itemsOf(runs: RunSummary[]): Item[] {
  return groupRuns(runs).flatMap((each) => [
    { key: each.group, ...each },
    ...each.runs.map((run) => ({ key: run.id, run })),
  ]);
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

export function RunList({ runs }: { runs: RunSummary[] }): ReactNode {
  const items = useMemo(() => itemsOf(runs), [runs]);
  const [selection, select] = useSelection();
  // The row that had the focus last, from which `j` and `k` go on.
  const [cursor, setCursor] = usePlace('run-cursor', '');
  const [toFocus, setToFocus] = useState<string | null>(null);
  const onSelect = useHasRole('operator') ? select : undefined;
  const rowHeight = useMedia('(min-width: 64rem)') ? HEIGHTS.row : HEIGHTS.narrowRow;
  const { container, list } = useWindowList({
    count: items.length,
    getItemKey: useCallback((index: number) => items[index]?.key ?? '', [items]),
    estimateSize: (index) => (items[index] && 'run' in items[index] ? rowHeight : HEIGHTS.heading),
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
  function moveCursor(step: 1 | -1): void {
    const rows = items.filter((item) => 'run' in item);
    // At either end the focus stays, or comes back to that row.
    const at = rows.findIndex((row) => row.key === (toFocus ?? cursor));
    const next = rows[at + step] ?? rows[at];
    if (!next) return;
    setToFocus(next.key);
    list.scrollToIndex(items.indexOf(next));
  }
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
              {'run' in item ? (
                <RunRow run={item.run} selected={selection.has(item.key)} onFocus={rememberRow} onSelect={onSelect} />
              ) : (
                <GroupHeading group={item.group} runs={item.runs} selection={selection} onSelect={onSelect} />
              )}
            </div>
          );
        })}
      </div>
      <BulkBar runs={runs.filter((run) => selection.has(run.id))} onDeselect={() => select([...selection], false)} />
    </section>
  );
}

interface GroupHeadingProps {
  group: RunGroup;
  runs: RunSummary[];
  selection: ReadonlySet<string>;
  onSelect?(ids: string[], selected: boolean): void;
}

function GroupHeading({ group, runs, selection, onSelect }: GroupHeadingProps): ReactNode {
  const ids = runs.map((run) => run.id);
  return (
    <div className="flex h-8 items-center gap-3 bg-inset px-3">
      {onSelect && (
        <input
          type="checkbox"
          aria-label={`Select all in ${group}`}
          className="size-3.5"
          checked={ids.every((id) => selection.has(id))}
          onChange={(event) => onSelect(ids, event.target.checked)}
        />
      )}
      <h2 className="font-semibold text-xs">
        {group} <span className="ml-1 font-normal text-soft tabular-nums">{runs.length}</span>
      </h2>
    </div>
  );
}
