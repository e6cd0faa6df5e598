import { Refusal } from '../core/model/refusal.ts';
import { listMessages, nearest } from '../settings/problems.ts';

export interface Dependent {
  id: string;
  path: string;
  after: string[];
}

export const byName = new Intl.Collator('en', { numeric: true }).compare;

const fold = (id: string): string => id.toLowerCase();
const numberIn = (id: string): number => Number(id.replace(/\D/g, ''));

function indexById<T extends Dependent>(tasks: T[]): Map<string, T> {
  const byId = new Map<string, T>();
  for (const task of tasks) {
    const twin = byId.get(fold(task.id));
    if (twin) throw new Refusal('invalid', `${twin.path} and ${task.path} both have the id ${task.id}. Rename one.`);
    byId.set(fold(task.id), task);
  }
  return byId;
}

/**
 * Puts each task behind those it comes after, and otherwise keeps their order. In the result, `after` leaves out
 * what is `done` and spells each id as its task does.
 */
export function inDependencyOrder<T extends Dependent>(tasks: T[], done: string[]): T[] {
  const byId = indexById(tasks);
  const finished = new Set(done.map(fold));
  const unknown = tasks.flatMap(({ path, after }) =>
    after.filter((id) => !byId.has(fold(id)) && !finished.has(fold(id))).map((id) => ({ path, id })),
  );
  const describe = ({ path, id }: { path: string; id: string }): string => {
    const others = tasks.filter((task) => task.path !== path).map((task) => task.id);
    // Suggest only ids with the same number: AB-14 is one character from AB-12, but is a different task.
    const number = numberIn(id);
    const meant = nearest(
      id,
      [...others, ...done].filter((other) => numberIn(other) === number),
    );
    return `${path}: it comes after ${id}, but the folder has no such task.${meant ? ` Did you mean ${meant}?` : ''}`;
  };
  if (unknown.length > 0) throw new Refusal('invalid', listMessages(unknown, describe));

  const ordered = new Map<T, T>();
  const place = (task: T, waiting: T[]): void => {
    if (ordered.has(task)) return;
    if (waiting.includes(task)) {
      const cycle = [...waiting.slice(waiting.indexOf(task)), task].map(({ id }) => id).join(' → ');
      throw new Refusal(
        'invalid',
        `${task.path}: the tasks wait for each other in a cycle, ${cycle}. Remove one link.`,
      );
    }
    const earlier = new Set(task.after.flatMap((id) => byId.get(fold(id)) ?? []));
    for (const dependency of earlier) place(dependency, [...waiting, task]);
    ordered.set(task, { ...task, after: [...earlier].map(({ id }) => id) });
  };
  for (const task of tasks) place(task, []);
  return [...ordered.values()];
}
