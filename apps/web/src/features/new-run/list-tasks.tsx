import type { ListedTask, TaskListView } from '@countersign/shared';
import { formatList, listSummary, plural } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { tickedTasks, withTick } from './list-selection.ts';

interface TaskRowProps {
  task: ListedTask;
  isTicked: boolean;
  isStarted: boolean;
  /** The titles of the ticked tasks that it will wait for, and of the unticked ones that the list has it wait for. */
  waitsFor: string[];
  lacks: string[];
  onTick(isTicked: boolean): void;
}

const quoted = (titles: string[]): string => formatList(titles.map((title) => `“${title}”`));

function TaskRow({ task: { request }, isTicked, isStarted, waitsFor, lacks, onTick }: TaskRowProps): ReactNode {
  const { title, task, steps = [], acceptance = [], settings } = request;
  const sizes = [
    steps.length > 0 && plural(steps.length, 'step'),
    acceptance.length > 0 && plural(acceptance.length, 'criterion', 'criteria'),
    settings && 'settings of its own',
  ];
  const saysMore = task.trim() !== title || sizes.some(Boolean);
  return (
    <li className="flex flex-col gap-1 px-3 py-2">
      <label className="flex cursor-pointer gap-2.5">
        <input
          type="checkbox"
          className="mt-[3px] size-3.5 shrink-0"
          checked={isTicked}
          disabled={isStarted}
          onChange={(event) => onTick(event.target.checked)}
        />
        <span className={isTicked ? 'min-w-0 font-medium' : 'min-w-0 text-soft'}>{title}</span>
      </label>
      <div className="space-y-1 pl-6 text-soft text-xs empty:hidden">
        {isStarted && <p>Started.</p>}
        {waitsFor.length > 0 && <p>After {quoted(waitsFor)}.</p>}
        {lacks.length > 0 && !isTicked && <p>It needs {quoted(lacks)}. Tick it to start it without that work.</p>}
        {lacks.length > 0 && isTicked && <p className="text-warn">Starts without the work of {quoted(lacks)}.</p>}
        {saysMore && (
          <Disclosure summary={['Text', ...sizes].filter(Boolean).join(' · ')}>
            <div className="mt-1 space-y-2 rounded-md bg-inset p-2 text-ink">
              {steps.length + acceptance.length > 0 && (
                <p className="whitespace-pre-wrap">
                  {[
                    ...steps.map((step) => `${step.title} (${plural(step.items.length, 'box', 'boxes')})`),
                    ...acceptance.map((text, index) => `AC-${index + 1}: ${text}`),
                  ].join('\n')}
                </p>
              )}
              {settings && <p className="font-mono">{JSON.stringify(settings)}</p>}
              <p className="whitespace-pre-wrap">{task}</p>
            </div>
          </Disclosure>
        )}
      </div>
    </li>
  );
}

interface ListTasksProps {
  list: TaskListView;
  /** Both hold keys of tasks. */
  unticked: string[];
  started: string[];
  onUnticked(unticked: string[]): void;
}

export function ListTasks({ list, unticked, started, onUnticked }: ListTasksProps): ReactNode {
  const { tasks, leftOut } = list;
  const ticked = new Map(tickedTasks(tasks, unticked).map(({ id, after }) => [id, after]));
  const titles = new Map(tasks.map(({ id, request }) => [id, request.title ?? id]));
  const titlesOf = (ids: string[]): string[] => ids.flatMap((id) => titles.get(id) ?? []);
  const areAllTicked = ticked.size === tasks.length;
  const untick = (keys: string[]): void => onUnticked(keys.filter((key) => !started.includes(key)));
  return (
    <section aria-label="What was read" className="wrap-anywhere space-y-2">
      <div className="flex items-center justify-between gap-3">
        <p role="status" className="font-medium">
          {listSummary(list)}
        </p>
        {tasks.length > 1 && (
          <Button small onClick={() => untick(areAllTicked ? tasks.map(({ key }) => key) : [])}>
            {areAllTicked ? 'Untick all' : 'Tick all'}
          </Button>
        )}
      </div>
      {tasks.length > 0 && (
        <ul className="divide-y rounded-md border">
          {tasks.map((task) => (
            <TaskRow
              key={task.key}
              task={task}
              isTicked={ticked.has(task.id)}
              isStarted={started.includes(task.key)}
              waitsFor={titlesOf(ticked.get(task.id) ?? [])}
              lacks={titlesOf(task.after.filter((id) => !ticked.has(id)))}
              onTick={(isTicked) => untick(withTick(tasks, unticked, task, isTicked))}
            />
          ))}
        </ul>
      )}
      {leftOut.length > 0 && (
        <Disclosure summary={`${leftOut.length} left out`} startOpen={leftOut.length <= 5}>
          <ul className="mt-1 list-disc pl-9 text-soft">
            {leftOut.map(({ id, title, reason }) => (
              <li key={`${id} ${title}`}>
                {title} ({id}): {reason}
              </li>
            ))}
          </ul>
        </Disclosure>
      )}
    </section>
  );
}
