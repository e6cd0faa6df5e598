import type { RunSummary } from '@countersign/shared';
import { STATE_LABELS } from '@countersign/shared/wording';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { PausedNotice } from '../../domain/machine-holds.tsx';
import { repositoryOptions } from '../../domain/repository-options.ts';
import type { FilterParams } from '../../domain/run-list.ts';
import { trpc } from '../../live/client.ts';
import { overview } from '../../live/connection.ts';
import { pauseIntake } from '../../live/intake.ts';
import { useHasRole } from '../../live/session.ts';
import { Switch } from '../../ui/choices.tsx';
import { SearchInput, Select } from '../../ui/fields.tsx';
import { useKeys } from '../../ui/keys.ts';

const STATE_OPTIONS: [string, string][] = [
  ['', 'All states'],
  ...Object.entries(STATE_LABELS),
  ['archived', 'Archived'],
];

export function FilterBar({ filters, runs }: { filters: FilterParams; runs: RunSummary[] }): ReactNode {
  const navigate = useNavigate();
  const paused = useStore(overview, (now) => now?.intakePaused ?? false);
  const pause = useMutation(pauseIntake);
  const mayOperate = useHasRole('operator');
  const change = (changed: FilterParams): void =>
    void navigate({ to: '/', search: { ...filters, ...changed }, replace: true, resetScroll: false });
  const choices = useQuery(trpc.runs.filterChoices.queryOptions({ archived: filters.state === 'archived' })).data;
  const inUse = (field: 'repo' | 'batch'): string[] => [...runs, filters].flatMap((each) => each[field] || []);
  const repositories = repositoryOptions([...(choices?.repositories ?? []), ...inUse('repo')]);
  const batches = [...new Set([...(choices?.batches ?? []), ...inUse('batch')])].sort();
  return (
    <>
      <div className="grid grid-cols-2 items-center gap-2 sm:flex sm:flex-wrap">
        <TextFilter text={filters.q ?? ''} onText={(q) => change({ q })} />
        <Select
          aria-label="Repository"
          value={filters.repo ?? ''}
          options={[['', 'All repositories'], ...repositories]}
          onPick={(repo) => change({ repo })}
          className="max-sm:order-last sm:w-40"
        />
        <Select
          aria-label="State"
          value={filters.state ?? ''}
          options={STATE_OPTIONS}
          onPick={(state) => change({ state })}
          className="max-sm:order-last sm:w-32"
        />
        {batches.length > 0 && (
          <Select
            aria-label="Batch"
            value={filters.batch ?? ''}
            options={[['', 'All batches'], ...batches.map((name): [string, string] => [name, name])]}
            onPick={(batch) => change({ batch })}
            className="max-sm:order-last max-sm:col-span-2 sm:w-32"
          />
        )}
        <div className="ml-auto">
          <Switch
            label="Pause new work"
            checked={paused}
            disabled={!mayOperate}
            onCheckedChange={(checked) => pause.mutate({ paused: checked })}
          />
        </div>
      </div>
      {paused && <PausedNotice />}
    </>
  );
}

/** `text` comes from the URL, which lags behind typing, so the box keeps its own copy while it has the focus. */
function TextFilter({ text, onText }: { text: string; onText(text: string): void }): ReactNode {
  const box = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(text);
  useEffect(() => {
    if (document.activeElement !== box.current) setTyped(text);
  }, [text]);
  useKeys({ '/': () => box.current?.focus() });
  return (
    <SearchInput
      ref={box}
      placeholder="Filter runs"
      maxLength={200}
      value={typed}
      onText={(next) => {
        setTyped(next);
        onText(next);
      }}
      className="sm:w-64"
    />
  );
}
