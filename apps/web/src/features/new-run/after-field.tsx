import { lowerFirst, STATE_LABELS } from '@countersign/shared/wording';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRunList } from '../../live/run-list.ts';
import { useRuns, useSummary } from '../../live/runs.ts';
import { Button } from '../../ui/button.tsx';
import { Field, Select } from '../../ui/fields.tsx';

interface AfterFieldProps {
  /** The repository's top folder, once it is known. */
  repo: string | undefined;
  after: string[];
  onAfter(after: string[]): void;
}

export function AfterField({ repo, after, onAfter }: AfterFieldProps): ReactNode {
  const list = useRunList({ repo });
  // They are listed among the runs that are done, of which a page may hold none of them.
  useRunList({ repo, state: 'stopped' });
  const runs = useRuns();
  const offered = [...runs.values()]
    .filter((run) => run.repo === repo && !run.archived && !['merged', 'rejected'].includes(run.state))
    .filter(({ id }) => !after.includes(id))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt))
    .map(({ id, title, state }) => [id, `${title} (${lowerFirst(STATE_LABELS[state])}, ${id.slice(0, 6)})`] as const);
  const prompt = offered.length > 0 ? 'Add a run…' : 'No other run to start from';
  return (
    <div className="space-y-2">
      <Field
        name="after"
        label="Start after"
        optional
        hint={list.error?.message ?? 'It waits until these runs are ready, and starts from their work.'}
      >
        {(control) => (
          <Select {...control} value="" options={[['', prompt], ...offered]} onPick={(id) => onAfter([...after, id])} />
        )}
      </Field>
      {after.length > 0 && (
        <ul aria-label="Runs that it starts after" className="divide-y rounded-md border">
          {after.map((id) => (
            <ChosenRun key={id} id={id} onRemove={() => onAfter(after.filter((other) => other !== id))} />
          ))}
        </ul>
      )}
    </div>
  );
}

function ChosenRun({ id, onRemove }: { id: string; onRemove(): void }): ReactNode {
  const title = useSummary(id)?.title ?? id;
  return (
    <li className="flex items-center justify-between gap-3 py-1 pr-1 pl-3">
      <span className="truncate">{title}</span>
      <Button small icon={X} aria-label={`Remove ${title}`} onClick={onRemove}>
        Remove
      </Button>
    </li>
  );
}
