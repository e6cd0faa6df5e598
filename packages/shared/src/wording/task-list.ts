import type { ListFormat } from '../views/task-list.ts';
import { plural } from './format.ts';

const SOURCES: Record<ListFormat, string> = {
  markdown: 'a Markdown list',
  folder: 'a folder of task files',
  spec_kit: 'a spec-kit feature',
  kiro: 'a Kiro plan',
  backlog: 'Backlog.md',
  ralph: 'a prd.json',
  task_master: 'task-master',
  beads: 'beads',
};

interface Read {
  format: ListFormat | null;
  tasks: unknown[];
  done: number;
  leftOut: unknown[];
}

/** Such as "Read 3 tasks from beads; 12 done, 1 left out." */
export function listSummary({ format, tasks, done, leftOut }: Read): string {
  const others = [done > 0 && `${done} done`, leftOut.length > 0 && `${leftOut.length} left out`].filter(Boolean);
  const source = format ? ` from ${SOURCES[format]}` : '';
  return `Read ${plural(tasks.length, 'task')}${source}${others.length > 0 ? `; ${others.join(', ')}` : ''}.`;
}
