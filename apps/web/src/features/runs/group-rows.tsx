import { GROUP_LABELS } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import type { ShownGroup } from '../../domain/run-list.ts';
import { PAGE_SIZE } from '../../live/run-list.ts';
import { Button } from '../../ui/button.tsx';

interface GroupHeadingProps {
  shown: ShownGroup;
  isSelected: boolean;
  onSelect?(selected: boolean): void;
}

export function GroupHeading({ shown: { group, runs, more }, isSelected, onSelect }: GroupHeadingProps): ReactNode {
  return (
    <div className="flex h-8 items-center gap-3 bg-inset px-3">
      {onSelect && (
        <input
          type="checkbox"
          aria-label={`Select all in ${GROUP_LABELS[group]}`}
          className="size-3.5"
          checked={isSelected}
          onChange={(event) => onSelect(event.target.checked)}
        />
      )}
      <h2 className="font-semibold text-xs">
        {GROUP_LABELS[group]} <span className="ml-1 font-normal text-soft tabular-nums">{runs.length + more}</span>
      </h2>
    </div>
  );
}

interface MoreRowProps {
  shown: ShownGroup;
  isLoading: boolean;
  onMore(): void;
}

/** It waits to be pressed, since loading on sight would push the groups below it out of reach. */
export function MoreRow({ shown: { group, runs, more }, isLoading, onMore }: MoreRowProps): ReactNode {
  return (
    <div className="flex h-11 items-center gap-3 px-3">
      <Button small busy={isLoading} onClick={onMore}>
        Show {Math.min(more, PAGE_SIZE)} more<span className="sr-only"> in {GROUP_LABELS[group]}</span>
      </Button>
      <span className="text-soft text-xs tabular-nums">
        {runs.length} of {runs.length + more}
      </span>
    </div>
  );
}
