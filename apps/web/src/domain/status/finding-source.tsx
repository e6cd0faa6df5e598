import type { Finding, FindingSource } from '@countersign/shared';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { api } from '../../live/client.ts';
import { useRun } from '../../live/runs.ts';
import { toRun } from '../run-route.ts';

/** Where a run's findings point. Until that is known, each is shown as its reviewer wrote it. */
export function useFindingSources(runId: string): FindingSource[] | undefined {
  const count = useRun(runId).data?.findings.filter(({ file }) => file).length ?? 0;
  return useQuery({
    queryKey: ['finding sources', runId, count],
    queryFn: async () => (await api.runs.findingSources.query({ id: runId })).sources,
    enabled: count > 0,
    staleTime: 'static',
    placeholderData: keepPreviousData,
  }).data;
}

const sourceOf = ({ id }: Finding, sources: FindingSource[] | undefined): FindingSource | undefined =>
  sources?.find(({ finding }) => finding === id);

/** The finding with its path as the repository has it. */
export function located(finding: Finding, sources: FindingSource[] | undefined): Finding {
  const source = sourceOf(finding, sources);
  return source ? { ...finding, file: source.path, line: source.line } : finding;
}

interface Props {
  runId: string;
  finding: Finding;
}

/** Leads to the finding's line, in the commit where the finding was raised. */
export function FindingLink({ runId, finding }: Props): ReactNode {
  const { data: run } = useRun(runId);
  const { file, line, head } = located(finding, useFindingSources(runId));
  if (!file) return null;
  const isEarlier = head !== run?.head && run?.heads.some((each) => each.head === head);
  return (
    <Link
      {...toRun(runId, 'changes')}
      search={{ file, line: line?.toString(), to: isEarlier ? head : undefined }}
      hash="tabs"
      className="link wrap-anywhere font-mono"
    >
      {line ? `${file}:${line}` : file}
    </Link>
  );
}

export function FindingExcerpt({ runId, finding }: Props): ReactNode {
  const { excerpt = [], line: own } = sourceOf(finding, useFindingSources(runId)) ?? {};
  if (excerpt.length === 0) return null;
  return (
    <div className="grid grid-cols-[auto_minmax(0,1fr)] overflow-clip rounded-md border bg-page font-mono text-xs leading-5">
      {excerpt.map(({ line, text }) => (
        <div
          key={line}
          className={clsx('col-span-2 grid grid-cols-subgrid gap-3 px-2', line === own ? 'bg-warn/15' : 'text-soft')}
        >
          <span className="select-none text-right">{line}</span>
          <code className="wrap-anywhere whitespace-pre-wrap [tab-size:2]">{text}</code>
        </div>
      ))}
    </div>
  );
}
