import type { WorkerStatus, WorkerView } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { CirclePause, Pause, Play, Server, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { toRun } from '../../domain/run-route.ts';
import { BAD, GOOD, SKIPPED } from '../../domain/status/styles.ts';
import { queryClient, trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Badge, type StatusStyle } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Ago } from '../../ui/clock.tsx';
import { Panel, Stat } from '../../ui/layout.tsx';
import { Empty, Failure, Notice } from '../../ui/states.tsx';
import { toastError } from '../../ui/toasts.tsx';

/** The list is polled as often as workers check in, because no event says that one has gone silent. */
const REFRESH_MS = 2000;

const STATUSES: Record<WorkerStatus, StatusStyle & { label: string }> = {
  online: { ...GOOD, label: 'Online' },
  draining: { tone: 'warn', icon: CirclePause, label: 'Draining' },
  drained: { ...SKIPPED, label: 'Drained' },
  offline: { ...BAD, label: 'Offline' },
};

const afterChange = {
  onSuccess: (): Promise<void> => queryClient.invalidateQueries(trpc.workers.list.pathFilter()),
  onError: toastError,
};

/** Shows nothing on a server without a fleet. */
export function WorkersPanel(): ReactNode {
  const { data, error, refetch } = useQuery(
    trpc.workers.list.queryOptions(undefined, {
      refetchInterval: ({ state }) => (state.data?.enabled ? REFRESH_MS : false),
    }),
  );
  if (!data?.enabled) return null;
  const { workers, waiting, problem } = data;
  return (
    <Panel title="Workers" aside={waiting > 0 && <Badge tone="warn">{plural(waiting, 'step')} waiting</Badge>}>
      <div className="divide-y">
        {error && <Failure error={error} onRetry={refetch} />}
        {problem && (
          <div className="p-4">
            <Notice tone="bad">{problem}</Notice>
          </div>
        )}
        {workers.length === 0 && (
          <Empty icon={Server} title="No worker has joined">
            Runs wait until one does. Make a token with the role Worker under Settings, and start “countersign worker”
            with it.
          </Empty>
        )}
        {workers.map((worker) => (
          <WorkerRow key={worker.name} worker={worker} />
        ))}
      </div>
    </Panel>
  );
}

function WorkerRow({ worker }: { worker: WorkerView }): ReactNode {
  const { name, status, host, agents, slots, steps, lastSeenAt } = worker;
  const { label, ...style } = STATUSES[status];
  const mayOperate = useHasRole('operator');
  return (
    <article aria-label={`Worker ${name}`} className="space-y-3 p-4">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="min-w-0 font-semibold">{name}</h3>
        <Badge {...style}>{label}</Badge>
        {mayOperate && <WorkerActions worker={worker} />}
      </div>
      <dl className="grid grid-cols-2 gap-x-4 gap-y-2 sm:grid-cols-[1.4fr_2fr_1fr_1fr]">
        <Stat label="Host">{host}</Stat>
        <Stat label="Agents">{agents.join(', ') || 'None installed'}</Stat>
        <Stat label="Steps now">
          {steps.length} <span className="text-soft">of {slots}</span>
        </Stat>
        <Stat label="Last seen">
          <Ago at={lastSeenAt} />
        </Stat>
      </dl>
      {steps.length > 0 && (
        <ul aria-label="Runs at work" className="flex flex-wrap gap-x-3 gap-y-1">
          {[...new Set(steps.map(({ runId }) => runId))].map((id) => (
            <li key={id}>
              <Link {...toRun(id)} className="link font-mono">
                {id}
              </Link>
            </li>
          ))}
        </ul>
      )}
    </article>
  );
}

function WorkerActions({ worker: { name, status, draining } }: { worker: WorkerView }): ReactNode {
  const drain = useMutation(trpc.workers.drain.mutationOptions(afterChange));
  const forget = useMutation(trpc.workers.forget.mutationOptions(afterChange));
  return (
    <div className="ml-auto flex gap-1.5">
      {status === 'offline' && (
        <Button small icon={Trash2} busy={forget.isPending} onClick={() => forget.mutate({ name })}>
          Forget
        </Button>
      )}
      <Button
        small
        icon={draining ? Play : Pause}
        busy={drain.isPending}
        title={draining ? 'Gives it steps again' : 'Lets it finish its steps, and moves its runs to other workers'}
        onClick={() => drain.mutate({ name, draining: !draining })}
      >
        {draining ? 'Resume' : 'Drain'}
      </Button>
    </div>
  );
}
