import type { Run, StoredEvent } from '@countersign/shared';
import { eventSentence, formatElapsed, formatUsd } from '@countersign/shared/wording';
import { User } from 'lucide-react';
import type { ReactNode } from 'react';
import { type DisplayedStep, stepsOf } from '../../domain/status/steps.ts';
import { eventStyle } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { useRunEvents } from '../../live/run-events.ts';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { timeOfDay } from '../../ui/clock.tsx';
import { Panel, Subsection } from '../../ui/layout.tsx';
import { Notice } from '../../ui/states.tsx';
import { Markdown } from '../../ui/text.tsx';
import { Chart } from './chart.tsx';

/** These events get no line in the history, because the line of their step says the same. */
const SHOWN_AS_STEPS: StoredEvent['type'][] = ['stage_change', 'verify_step', 'review_decision', 'adjudication'];

function isWorthListing(event: StoredEvent): boolean {
  if (event.type === 'state_change') return event.to !== 'running' && event.to !== 'queued';
  // The `waiver` event that follows says the same.
  if (event.type === 'operator_action') return event.action !== 'waive';
  return !SHOWN_AS_STEPS.includes(event.type);
}

export function TimelineTab({ run }: { run: Run }): ReactNode {
  const { events, stepSeqs, error } = useRunEvents(run);
  const steps = stepsOf(run);
  // In the order of the log, as the clock may have been set back. A step that is newer than the events comes last.
  const lines = [
    ...events
      .filter(isWorthListing)
      .map((event) => ({ seq: event.seq, line: <EventLine key={event.seq} event={event} /> })),
    ...steps
      .filter(({ lane, style }) => lane !== 'Workspace' || style.tone !== 'good')
      .map((step) => ({
        seq: stepSeqs[step.place] ?? Number.MAX_SAFE_INTEGER,
        line: <StepLine key={step.id} runId={run.id} step={step} />,
      })),
  ].sort((a, b) => a.seq - b.seq);
  return (
    <div className="space-y-4">
      {error && (
        <Notice tone="bad">Only the steps are shown, as the events could not be loaded. {error.message}</Notice>
      )}
      {steps.length > 0 && <Chart runId={run.id} steps={steps} events={events} />}
      <div className="grid items-start gap-4 lg:grid-cols-[3fr_2fr]">
        <Panel title="History">
          <ol className="py-2">
            <Line at={run.createdAt} style={{ tone: 'neutral', icon: User }}>
              {run.submittedBy} submitted the task
            </Line>
            {lines.map(({ line }) => line)}
          </ol>
        </Panel>
        <Task run={run} />
      </div>
    </div>
  );
}

function Line({
  at,
  style,
  aside,
  children,
}: {
  at: string;
  style: StatusStyle;
  aside?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="flex gap-2.5 px-4 py-1.5">
      <time
        dateTime={at}
        title={new Date(at).toLocaleString()}
        className="w-14 shrink-0 text-soft text-xs tabular-nums leading-5 max-sm:hidden"
      >
        {timeOfDay(at)}
      </time>
      <StatusIcon {...style} className="mt-[3px]" />
      <div className="min-w-0 grow">{children}</div>
      <span className="shrink-0 text-soft text-xs tabular-nums leading-5 max-sm:hidden">{aside}</span>
    </li>
  );
}

function EventLine({ event }: { event: StoredEvent }): ReactNode {
  const reason =
    event.type === 'operator_action' && event.action !== 'clear'
      ? event.reason
      : (event.type === 'clearance' || event.type === 'waiver') && event.reason;
  return (
    <Line at={event.at} style={eventStyle(event)}>
      <p className="line-clamp-4">{eventSentence(event)}</p>
      {reason && <p className="line-clamp-3 text-soft">“{reason}”</p>}
    </Line>
  );
}

function StepLine({
  runId,
  step: { id, label, outcome, style, call, startedAt, endedAt },
}: {
  runId: string;
  step: DisplayedStep;
}): ReactNode {
  const figures = [
    call?.costUsd && formatUsd(call.costUsd),
    endedAt && formatElapsed(Date.parse(endedAt) - Date.parse(startedAt)),
  ];
  const note = call?.failure ? call.failure.message : call?.summary && <Markdown>{call.summary}</Markdown>;
  return (
    <Line at={startedAt} style={style} aside={figures.filter(Boolean).join(' · ')}>
      <TabLink runId={runId} tab="transcript" step={id} className="font-medium hover:underline">
        {label}
      </TabLink>
      {call && ` by ${call.agent}`} <span className="text-soft">· {outcome}</span>
      {note && <div className="line-clamp-2 text-soft">{note}</div>}
    </Line>
  );
}

function Task({ run }: { run: Run }): ReactNode {
  const paths = { Scope: run.scope, 'Files that must exist': run.outputs };
  return (
    <Panel title="Task" aside={run.baseRef && <span className="text-soft text-xs">from {run.baseRef}</span>}>
      <div className="space-y-4 p-4">
        <Markdown>{run.task}</Markdown>
        {run.acceptance.length > 0 && (
          <Subsection title="Acceptance criteria">
            {run.acceptance.map(({ id, text }) => (
              <div key={id} className="flex gap-2">
                <span className="min-w-8 shrink-0 text-soft">{id}</span>
                <Markdown>{text}</Markdown>
              </div>
            ))}
          </Subsection>
        )}
        {Object.entries(paths).map(
          ([title, list]) =>
            list.length > 0 && (
              <Subsection key={title} title={title}>
                <code className="text-xs">{list.join(', ')}</code>
              </Subsection>
            ),
        )}
        {run.concerns.length > 0 && (
          <Subsection title="The writer's concerns">
            {run.concerns.map((concern) => (
              <Markdown key={concern}>{concern}</Markdown>
            ))}
          </Subsection>
        )}
        {run.lessons.length > 0 && (
          <Subsection title="Lessons given">
            {run.lessons.map(({ id, text }) => (
              <p key={`${id} ${text}`} className="wrap-anywhere">
                {text}
              </p>
            ))}
          </Subsection>
        )}
      </div>
    </Panel>
  );
}
