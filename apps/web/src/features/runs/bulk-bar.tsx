import type { Action, RunSummary } from '@countersign/shared';
import { ACTION_LABELS } from '@countersign/shared/wording';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { ACTION_ICONS, beginAction } from '../../domain/actions/begin.ts';
import { Button } from '../../ui/button.tsx';

const BULK_ACTIONS: Action[] = ['stop', 'extend', 'resume', 'merge', 'archive'];

/** Each action applies to those of the selected runs that allow it, and says how many they are. */
export function BulkBar({ runs, onDeselect }: { runs: RunSummary[]; onDeselect(): void }): ReactNode {
  if (runs.length === 0) return null;
  return (
    <div
      role="toolbar"
      aria-label="Selected runs"
      className="floating fixed inset-x-3 bottom-4 z-20 mx-auto flex w-fit flex-wrap items-center justify-center gap-1.5 p-1.5"
    >
      <span className="px-2 font-medium tabular-nums">{runs.length} selected</span>
      {BULK_ACTIONS.map((action) => {
        const eligible = runs.filter((run) => run.actions.includes(action));
        return (
          eligible.length > 0 && (
            <Button key={action} small icon={ACTION_ICONS[action]} onClick={() => beginAction(action, eligible)}>
              {ACTION_LABELS[action]} <span className="text-soft tabular-nums">{eligible.length}</span>
            </Button>
          )
        );
      })}
      <Button variant="ghost" small icon={X} aria-label="Deselect all" onClick={onDeselect} />
    </div>
  );
}
