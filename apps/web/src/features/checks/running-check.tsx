import type { Operation, Run } from '@countersign/shared';
import { formatSpan, shortHash } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { LIVE } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { trpc } from '../../live/client.ts';
import { useHeartbeats } from '../../live/runs.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { useNow } from '../../ui/clock.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Output } from '../../ui/output.tsx';
import { Loaded } from '../../ui/states.tsx';

const LAST_ENTRIES = 200;
const REFRESH_MS = 1000;

/** The command at work, and the end of what the step has printed so far. */
export function RunningCheck({ run, operation }: { run: Run; operation: Operation }): ReactNode {
  const { id, kind, head, startedAt } = operation;
  const command = useHeartbeats(run).find(({ stepId }) => stepId === id)?.lastTool;
  const elapsed = formatSpan(useNow() - Date.parse(startedAt));
  const query = useQuery(
    trpc.runs.transcript.queryOptions({ id: run.id, step: id, offset: -LAST_ENTRIES }, { refetchInterval: REFRESH_MS }),
  );
  const subject = kind === 'base_check' ? `base ${shortHash(run.base)}` : `commit ${shortHash(head)}`;
  return (
    <Panel
      title={`${kind === 'prove' ? 'Probing' : 'Checking'} ${kind === 'combine' || kind === 'merge' ? 'the merge of ' : ''}${subject}`}
      aside={<span className="text-soft text-xs tabular-nums">for {elapsed}</span>}
    >
      <div className="space-y-2 px-4 py-3">
        <p className="flex gap-2">
          <StatusIcon {...LIVE} label="Running" className="mt-[3px]" />
          {command ? <code className="wrap-anywhere text-xs/5">{command}</code> : 'Preparing a clean checkout'}
        </p>
        <Loaded query={query}>
          {({ entries }) => (
            <Output label="The output so far" openAt="end">
              {entries.map(({ text }) => text).join('\n')}
            </Output>
          )}
        </Loaded>
        <TabLink runId={run.id} tab="transcript" step={id}>
          Read the whole output
        </TabLink>
      </div>
    </Panel>
  );
}
