import type { MergeQueue, QueuePlace, RunSummary } from '@countersign/shared';
import { actionLabel, plural, QUEUE_STATUS_LABELS, repoName } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { ACTION_ICONS, beginAction } from '../../domain/actions/begin.ts';
import { useActions } from '../../domain/actions/buttons.tsx';
import { toRun } from '../../domain/run-route.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { trpc } from '../../live/client.ts';
import { Button } from '../../ui/button.tsx';
import { Panel, Scroller, Subsection } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';

/** `runs` are the loaded ones that are in a queue or lately out of one. */
export default function MergeQueues({ runs }: { runs: RunSummary[] }): ReactNode {
  const query = useQuery(trpc.runs.mergeQueues.queryOptions());
  return (
    <Panel title="Merge queue" className="min-w-0 overflow-clip max-xl:order-first max-xl:m-0">
      <Loaded query={query}>
        {({ queues }) => (
          <Scroller label="Runs in the merge queue" className="max-h-72 divide-y -outline-offset-2 xl:max-h-[60dvh]">
            {queues.map((queue) => (
              <Queue key={queue.repo} queue={queue} runs={runs} />
            ))}
          </Scroller>
        )}
      </Loaded>
    </Panel>
  );
}

const isInGroup = ({ status }: QueuePlace): boolean => status === 'checking' || status === 'landing';

function Queue({ queue, runs }: { queue: MergeQueue; runs: RunSummary[] }): ReactNode {
  const { repo, step, left } = queue;
  const group = queue.runs.filter(isInGroup);
  const behind = queue.runs.filter((place) => !isInGroup(place));
  const [first] = group;
  return (
    <div className="space-y-3 px-4 py-3">
      <p title={repo} className="truncate font-medium">
        {repoName(repo)}
      </p>
      {first && (
        <Subsection title={`${QUEUE_STATUS_LABELS[first.status]} ${plural(group.length, 'run')} on ${first.into}`}>
          <ol className="space-y-1">
            {group.map((place, index) => (
              <Entry key={place.id} run={place} number={index + 1} />
            ))}
          </ol>
          {step && (
            <TabLink runId={step.runId} tab="transcript" step={step.stepId}>
              Watch the output
            </TabLink>
          )}
        </Subsection>
      )}
      {behind.length > 0 && (
        <Subsection title="Waiting">
          <ol start={group.length + 1} className="space-y-1">
            {behind.map((place, index) => (
              <Entry key={place.id} run={place} number={group.length + index + 1} why={place.note}>
                {index > 0 && runs.map((run) => run.id === place.id && <MoveUp key={run.id} run={run} />)}
              </Entry>
            ))}
          </ol>
        </Subsection>
      )}
      {left.length > 0 && (
        <Subsection title="Left the queue">
          <ul className="space-y-1">
            {left.map((run) => (
              <Entry key={run.id} run={run} why={run.detail} />
            ))}
          </ul>
        </Subsection>
      )}
    </div>
  );
}

interface EntryProps {
  run: { id: string; title: string };
  number?: number;
  why?: string | null;
  children?: ReactNode;
}

function Entry({ run: { id, title }, number, why, children }: EntryProps): ReactNode {
  return (
    <li className="flex items-baseline gap-2">
      {number && <span className="w-4 shrink-0 text-right text-soft text-xs tabular-nums">{number}</span>}
      <div className="min-w-0 grow">
        <Link {...toRun(id)} title={title} className="block truncate leading-6 hover:underline">
          {title}
        </Link>
        {why && <p className="wrap-anywhere line-clamp-4 text-soft text-xs">{why}</p>}
      </div>
      {children}
    </li>
  );
}

/** Without its words, which would leave the title no room. */
function MoveUp({ run }: { run: RunSummary }): ReactNode {
  if (!useActions(run).includes('prioritize')) return null;
  const label = actionLabel('prioritize', run);
  return (
    <Button
      small
      variant="ghost"
      className="self-start"
      icon={ACTION_ICONS.prioritize}
      title={label}
      aria-label={`${label}: ${run.title}`}
      onClick={() => beginAction('prioritize', [run])}
    />
  );
}
