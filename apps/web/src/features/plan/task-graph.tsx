import type { Plan, TaskPhase } from '@countersign/shared';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { GOOD, LIVE, STATE_STYLES } from '../../domain/status/styles.ts';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { layOut } from './graph-layout.ts';

export const PHASES: Record<TaskPhase, StatusStyle & { label: string }> = {
  pending: { ...STATE_STYLES.queued, label: 'Not started' },
  write_tests: { ...LIVE, label: 'Writing tests' },
  implement: { ...LIVE, label: 'Implementing' },
  verify: { ...LIVE, label: 'Running checks' },
  review: { ...LIVE, label: 'In review' },
  done: { ...GOOD, label: 'Done' },
};

const NODE = { width: 224, height: 58 };
const GAP = { x: 48, y: 14 };

export function TaskGraph({ tasks }: Pick<Plan, 'tasks'>): ReactNode {
  const cells = layOut(tasks);
  function cornerOf(id: string): { left: number; top: number } {
    const { column = 0, row = 0 } = cells.get(id) ?? {};
    return { left: column * (NODE.width + GAP.x), top: row * (NODE.height + GAP.y) };
  }
  function edge(from: string, to: string): string {
    const [start, end] = [cornerOf(from), cornerOf(to)];
    const [fromY, toY] = [start.top + NODE.height / 2, end.top + NODE.height / 2];
    const bend = end.left - GAP.x / 2;
    return `M${start.left + NODE.width} ${fromY}H${end.left - GAP.x}C${bend} ${fromY} ${bend} ${toY} ${end.left} ${toY}m-5 -4l5 4l-5 4`;
  }
  const corners = tasks.map(({ id }) => cornerOf(id));
  const size = {
    width: Math.max(0, ...corners.map(({ left }) => left)) + NODE.width,
    height: Math.max(0, ...corners.map(({ top }) => top)) + NODE.height,
  };
  return (
    <Scroller label="Tasks and their dependencies" className="p-4">
      <div className="relative" style={size}>
        <svg aria-hidden="true" {...size} className="absolute fill-none stroke-[1.5] stroke-edge">
          {tasks.flatMap(({ id, dependsOn }) =>
            dependsOn.map((from) => <path key={`${from} ${id}`} d={edge(from, id)} />),
          )}
        </svg>
        {tasks.map(({ id, title, phase }) => {
          const { label, ...style } = PHASES[phase];
          return (
            <div
              key={id}
              title={title}
              className={clsx(
                'absolute rounded-md border bg-card px-3 py-2',
                style.tone === 'accent' ? 'border-accent' : 'border-edge',
              )}
              style={{ ...NODE, ...cornerOf(id) }}
            >
              <p className="truncate font-medium">{title}</p>
              <p className="flex items-center gap-1.5 text-soft text-xs leading-5">
                <StatusIcon {...style} />
                {label}
                <span className="ml-auto">{id}</span>
              </p>
            </div>
          );
        })}
      </div>
    </Scroller>
  );
}
