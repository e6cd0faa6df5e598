import type { ChecklistItem, Plan, Run, RunState } from '@countersign/shared';
import { amendmentSentences, taskNoteLead, taskStatusLabel } from '@countersign/shared/wording';
import { Square, SquareCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { GOOD } from '../../domain/status/styles.ts';
import { Badge, StatusIcon } from '../../ui/badge.tsx';
import { Disclosure, Panel } from '../../ui/layout.tsx';
import { Meter } from '../../ui/meter.tsx';
import { Hash, Markdown } from '../../ui/text.tsx';
import { Handoffs } from './handoffs.tsx';
import { TaskGraph, taskStyle } from './task-graph.tsx';

export function PlanTab({ run }: { run: Run }): ReactNode {
  const { spec, plan, checklist, state } = run;
  return (
    <div className="space-y-4">
      {checklist.length > 0 && <Checklist items={checklist} />}
      {plan && plan.tasks.length > 0 && (
        <Panel
          title="Task graph"
          aside={<Progress done={plan.tasks.filter(({ phase }) => phase === 'done').length} of={plan.tasks.length} />}
        >
          <TaskGraph tasks={plan.tasks} state={state} />
        </Panel>
      )}
      {plan && <GateNotes plan={plan} />}
      {plan && <Handoffs plan={plan} />}
      {run.acceptance.length > 0 && <Criteria run={run} />}
      <div className="grid items-start gap-4 lg:auto-cols-fr lg:grid-flow-col">
        {plan && <Tasks plan={plan} state={state} />}
        {spec !== null && <Spec spec={spec} run={run} />}
      </div>
    </div>
  );
}

function GateNotes({ plan }: { plan: Plan }): ReactNode {
  const notes = plan.tasks.flatMap(({ id, notes }) =>
    notes.map((note, index) => ({ id, key: `${id} ${index}`, note })),
  );
  if (notes.length === 0) return null;
  return (
    <Panel title="At the tasks' gates">
      <ol className="divide-y">
        {notes.map(({ id, key, note }) => (
          <li key={key} className="flex items-baseline gap-x-2 px-4 py-2">
            <span className="min-w-10 shrink-0 text-soft">{id}</span>
            <div className="min-w-0 grow">
              <p className="font-medium">{taskNoteLead(note)}</p>
              {note.kind === 'tests_put_back' ? (
                <code className="block text-xs">{note.text}</code>
              ) : (
                note.text && <Markdown>{note.text}</Markdown>
              )}
            </div>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

function Spec({ spec, run: { plan, revisions } }: { spec: string; run: Run }): ReactNode {
  const amendments = (plan?.amendments ?? []).map((amendment, index) => ({ ...amendment, index }));
  const isAmended = amendments.length > 0 || revisions.some((revision) => revision.spec);
  return (
    <Panel title="Spec" aside={isAmended && <Badge>Amended</Badge>}>
      <div className="divide-y">
        <div className="p-4">
          <Markdown>{spec}</Markdown>
        </div>
        {amendments.map((amendment) => (
          <div key={amendment.index} className="space-y-1 px-4 py-3">
            <p className="font-medium">{amendment.agent} amended it while revising the plan</p>
            {amendmentSentences(amendment).map((sentence) => (
              <Markdown key={sentence}>{sentence}</Markdown>
            ))}
            {amendment.specWas !== null && (
              <Disclosure className="py-1" summary="The spec before">
                <Markdown>{amendment.specWas}</Markdown>
              </Disclosure>
            )}
          </div>
        ))}
      </div>
    </Panel>
  );
}

function Progress({ done, of }: { done: number; of: number }): ReactNode {
  return (
    <span className="flex items-center gap-2 text-soft text-xs tabular-nums">
      {done} of {of} done
      <Meter fraction={done / Math.max(1, of)} tone="good" className="w-20" />
    </span>
  );
}

function Criteria({ run: { acceptance, plan, revisions } }: { run: Run }): ReactNode {
  const amended = [...revisions, ...(plan?.amendments ?? [])].flatMap((change) =>
    change.acceptance.map(({ id }) => id),
  );
  return (
    <Panel title="Acceptance criteria">
      <ul className="divide-y">
        {acceptance.map(({ id, text }) => {
          const tasks = plan?.tasks.filter((task) => task.acceptance.includes(id)).map((task) => task.id) ?? [];
          return (
            <li key={id} className="flex items-baseline gap-x-2 px-4 py-2 max-sm:flex-wrap">
              <span className="min-w-10 shrink-0 text-soft">{id}</span>
              <div className="min-w-0 grow max-sm:basis-4/5">
                <Markdown>{text}</Markdown>
              </div>
              {amended.includes(id) && <Badge>Amended</Badge>}
              {tasks.length > 0 && (
                <span className="text-soft text-xs max-sm:ml-12 sm:max-w-64">Covered by {tasks.join(', ')}</span>
              )}
            </li>
          );
        })}
      </ul>
    </Panel>
  );
}

function Tasks({ plan, state }: { plan: Plan; state: RunState }): ReactNode {
  return (
    <Panel
      title="Plan"
      aside={
        <span className="flex items-center gap-2 text-soft">
          <Hash>{plan.hash}</Hash>
          <Standing plan={plan} />
        </span>
      }
    >
      <div className="divide-y">
        <div className="p-4">
          <Markdown>{plan.overview}</Markdown>
        </div>
        {plan.tasks.map((task) => (
          <Disclosure
            key={task.id}
            className="px-3 py-2 pr-4"
            summary={
              <>
                <span className="min-w-8 shrink-0 text-soft">{task.id}</span>
                <span className="min-w-0 grow font-medium">{task.title}</span>
                <Badge {...taskStyle(task.phase, state)}>{taskStatusLabel(task.phase, state)}</Badge>
              </>
            }
          >
            <div className="space-y-2 pr-4 pb-3 pl-8.5">
              <Markdown>{task.description}</Markdown>
              <code className="block text-xs">{task.files.join(', ')}</code>
              <p className="text-soft text-xs">{factsOf(task)}</p>
            </div>
          </Disclosure>
        ))}
      </div>
    </Panel>
  );
}

function Standing({ plan }: { plan: Plan }): ReactNode {
  if (plan.tasks.length === 0) return <Badge>Nothing to do</Badge>;
  return plan.approved ? <Badge {...GOOD}>Approved</Badge> : <Badge>Not yet approved</Badge>;
}

function factsOf({ complexity, tdd, dependsOn, acceptance }: Plan['tasks'][number]): string {
  const facts = [
    `Complexity ${complexity}`,
    tdd && 'tests first',
    dependsOn.length > 0 && `after ${dependsOn.join(', ')}`,
    acceptance.length > 0 && `covers ${acceptance.join(', ')}`,
  ];
  return facts.filter(Boolean).join(' · ');
}

function Checklist({ items }: { items: ChecklistItem[] }): ReactNode {
  const steps = new Map(items.map(({ step, stepTitle }) => [step, stepTitle]));
  const boxes = items.map((item, index) => ({ ...item, index }));
  return (
    <Panel title="Checklist" aside={<Progress done={items.filter(({ done }) => done).length} of={items.length} />}>
      <ol className="divide-y">
        {[...steps].map(([step, title]) => (
          <li key={step} className="space-y-1.5 px-4 py-3">
            <h3 className="font-medium">
              <span className="mr-2 font-normal text-soft">Step {step}</span>
              {title}
            </h3>
            {boxes
              .filter((box) => box.step === step)
              .map(({ index, text, done }) => (
                <div key={index} className="flex gap-2">
                  <StatusIcon
                    tone={done ? 'good' : 'neutral'}
                    icon={done ? SquareCheck : Square}
                    label={done ? 'Done' : 'Not done'}
                    className="mt-[3px]"
                  />
                  <Markdown>{text}</Markdown>
                </div>
              ))}
          </li>
        ))}
      </ol>
    </Panel>
  );
}
