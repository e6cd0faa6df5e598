// Decides, for every format alike, which entries of a list become tasks and in what order.
import type { LeftOutTask, ListFormat } from '@countersign/shared';
import { INPUT_LIMITS } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';
import { bullets, paragraphs, section } from '../../core/briefs/markdown.ts';
import { inDependencyOrder } from '../order.ts';
import { MAX_TITLE, type TaskFile, type TaskSet } from '../task-file.ts';
import { checkOpenTasks, OpenTaskTally } from '../task-limits.ts';
import { type ListEntry, type OpenEntry, refuse, type TaskList } from './list.ts';

/** The longest criterion or box that a request takes. */
const MAX_TEXT = INPUT_LIMITS.entryChars;

const fold = (id: string): string => id.toLowerCase();

function indexById(entries: ListEntry[]): Map<string, ListEntry> {
  const byId = new Map<string, ListEntry>();
  for (const entry of entries) {
    const twin = byId.get(fold(entry.id));
    if (twin && (twin.state === 'open' || entry.state === 'open'))
      refuse(entry.place, `the id ${entry.id} is also used at ${twin.place}. Rename one.`);
    if (twin?.state !== 'held') byId.set(fold(entry.id), entry);
  }
  return byId;
}

export function taskOf(format: ListFormat, { state: _, place, ...entry }: OpenEntry, namespace = ''): TaskFile {
  const criteria = (entry.acceptance ?? []).filter((text) => text.trim());
  const long = criteria.filter((text) => text.length > MAX_TEXT);
  return {
    mode: 'direct',
    scope: [],
    reviewLevel: null,
    ...entry,
    path: place,
    key: [format, namespace, entry.key ?? fold(entry.id)].filter(Boolean).join(':'),
    title: clip(oneLine(entry.title), MAX_TITLE),
    task: paragraphs(entry.task, section('The longest criteria, in full', bullets(long))),
    acceptance: criteria.map((text) => clip(text, MAX_TEXT)),
    steps: (entry.steps ?? []).map(({ title, items }) => ({ title, items: items.map((text) => clip(text, MAX_TEXT)) })),
    after: entry.after ?? [],
    perhapsAfter: [],
    warnings: [],
  };
}

/** Why each open entry cannot start, if something that it waits for will not be done. */
function whyBlocked(open: OpenEntry[], byId: Map<string, ListEntry>, list: TaskList): Map<ListEntry, string> {
  const reasons = new Map<ListEntry, string>();
  const lookUp = (entry: OpenEntry, id: string): ListEntry | string =>
    byId.get(fold(id)) ??
    (list.allowsOutsideDependencies
      ? id
      : refuse(entry.place, `${entry.id} comes after ${id}, but the list has no such task. Correct or remove that.`));
  const waits = open.map((entry) => ({ entry, others: (entry.after ?? []).map((id) => lookUp(entry, id)) }));
  const isObstacle = (other: ListEntry | string): boolean =>
    typeof other === 'string' || other.state === 'held' || (other.state === 'open' && reasons.has(other));
  for (let known = -1; known < reasons.size; ) {
    known = reasons.size;
    for (const { entry, others } of waits) {
      const other = reasons.has(entry) ? undefined : others.find(isObstacle);
      if (typeof other === 'string') reasons.set(entry, `it waits for ${other}, which is not in the list.`);
      else if (other) reasons.set(entry, `it waits for ${other.id}, which is left out.`);
    }
  }
  return reasons;
}

const chained = (tasks: TaskFile[]): TaskFile[] =>
  tasks.map((task, index) => ({ ...task, after: [...new Set([...task.after, tasks[index - 1]?.id ?? []].flat())] }));

export function openTasksOf(path: string, format: ListFormat, list: TaskList): TaskSet {
  const { entries, namespace, warnings = [] } = list;
  const open = entries.filter((entry) => entry.state === 'open');
  checkOpenTasks(path, open.length);
  const tally = new OpenTaskTally(path);
  for (const entry of open) tally.add(entry);
  const blocked = whyBlocked(open, indexById(entries), list);
  const done = entries.filter(({ state }) => state === 'done').map(({ id }) => id);
  const ready = open.filter((entry) => !blocked.has(entry)).map((entry) => taskOf(format, entry, namespace));
  const tasks = inDependencyOrder(ready, done);
  const leftOut = entries.flatMap((entry): LeftOutTask[] => {
    if (entry.state === 'done') return [];
    const reason = entry.state === 'held' ? entry.reason : blocked.get(entry);
    return reason ? [{ id: entry.id, title: clip(oneLine(entry.title), MAX_TITLE), reason }] : [];
  });
  return {
    format,
    isList: true,
    tasks: list.isSequence ? chained(tasks) : tasks,
    done: done.length,
    leftOut,
    ...(list.closedKeys && { closedKeys: list.closedKeys }),
    warnings,
  };
}
