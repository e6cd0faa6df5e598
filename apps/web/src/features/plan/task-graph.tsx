import type { Plan, RunState, TaskPhase } from '@countersign/shared';
import { taskStatusLabel } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { GOOD, STATE_STYLES } from '../../domain/status/styles.ts';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { BOX, layOut, type Point } from './graph-layout.ts';

export function taskStyle(phase: TaskPhase, state: RunState): StatusStyle {
  return phase === 'done' ? GOOD : STATE_STYLES[phase === 'pending' ? 'queued' : state];
}

function pathOf(crossings: [Point, Point][]): string {
  const curves = crossings.map(([start, end], index) => {
    const bend = (start.x + end.x) / 2;
    return `${index === 0 ? 'M' : 'L'}${start.x} ${start.y}C${bend} ${start.y} ${bend} ${end.y} ${end.x} ${end.y}`;
  });
  return `${curves.join('')}m-5 -4l5 4l-5 4`;
}

export function TaskGraph({ tasks, state }: Pick<Plan, 'tasks'> & { state: RunState }): ReactNode {
  const { corners, arrows, ...size } = layOut(tasks);
  return (
    <Scroller label="Tasks and their dependencies" className="p-4">
      <div className="relative" style={size}>
        <svg aria-hidden="true" {...size} className="absolute overflow-visible fill-none stroke-[1.5] stroke-edge">
          {arrows.map(({ from, to, crossings }) => (
            <path key={`${from} ${to}`} d={pathOf(crossings)} />
          ))}
        </svg>
        {tasks.map(({ id, title, phase }) => {
          const style = taskStyle(phase, state);
          return (
            <div
              key={id}
              title={title}
              className={clsx(
                'absolute rounded-md border bg-card px-3 py-2',
                style.tone === 'accent' ? 'border-accent' : 'border-edge',
              )}
              style={{ ...BOX, left: corners.get(id)?.x, top: corners.get(id)?.y }}
            >
              <p className="truncate font-medium">{title}</p>
              <p className="flex items-center gap-1.5 text-soft text-xs leading-5">
                <StatusIcon {...style} />
                {taskStatusLabel(phase, state)}
                <span className="ml-auto">{id}</span>
              </p>
            </div>
          );
        })}
      </div>
    </Scroller>
  );
}
