import type { Diagnosis } from '@countersign/shared';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { trpc } from '../live/client.ts';
import { StatusIcon, type StatusStyle } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Panel } from '../ui/layout.tsx';
import { Loaded } from '../ui/states.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { BAD, GOOD, WARNING } from './status/styles.ts';

const DIAGNOSIS_STYLES: Record<Diagnosis['status'], StatusStyle & { label: string }> = {
  ok: { ...GOOD, label: 'In order' },
  warning: { ...WARNING, label: 'Warning' },
  fault: { ...BAD, label: 'Fault' },
};

/** Diagnosing starts processes, so an answer is kept for a minute. */
export function useDiagnoses(): UseQueryResult<{ diagnoses: Diagnosis[] }, { message: string }> {
  return useQuery(trpc.machine.doctor.queryOptions(undefined, { staleTime: 60_000 }));
}

export function Diagnoses(): ReactNode {
  const query = useDiagnoses();
  return (
    <Panel
      title="This machine"
      aside={
        <Button
          variant="ghost"
          small
          icon={RefreshCw}
          busy={query.isFetching}
          onClick={() => query.refetch()}
          className="-mr-2"
        >
          Check again
        </Button>
      }
    >
      <Loaded query={query}>
        {({ diagnoses }) => (
          <ul className="divide-y">
            {diagnoses.map(({ subject, status, detail, cure }) => (
              <li key={`${subject} ${detail}`} className="grid gap-x-4 px-4 py-2 sm:grid-cols-[9rem_minmax(0,1fr)]">
                <span className="flex h-5 items-center gap-2 font-medium">
                  <StatusIcon {...DIAGNOSIS_STYLES[status]} />
                  <span className="truncate">{subject}</span>
                </span>
                <div className="min-w-0 max-sm:pl-5.5">
                  <TextWithCode>{detail}</TextWithCode>
                  {cure && (
                    <div className="text-soft">
                      <TextWithCode>{cure}</TextWithCode>
                    </div>
                  )}
                </div>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Panel>
  );
}
