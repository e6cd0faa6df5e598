// What unticking a task of a list does to those that wait for it. `tasks` are in dependency order.
import type { ListedTask } from '@countersign/shared';

/** Unticking also unticks all that waits for the task. Ticking changes that one alone. */
export function withTick(tasks: ListedTask[], unticked: string[], task: ListedTask, isTicked: boolean): string[] {
  if (isTicked) return unticked.filter((key) => key !== task.key);
  const dropped = new Set([task.id]);
  for (const { id, after } of tasks) if (after.some((other) => dropped.has(other))) dropped.add(id);
  return [...new Set([...unticked, ...tasks.filter(({ id }) => dropped.has(id)).map(({ key }) => key)])];
}

/** The ticked tasks. One that waits for an unticked task waits in its place for what that would have, so a chain holds. */
export function tickedTasks(tasks: ListedTask[], unticked: string[]): ListedTask[] {
  const inPlaceOf = new Map<string, string[]>();
  return tasks.flatMap((task) => {
    const after = [...new Set(task.after.flatMap((id) => inPlaceOf.get(id) ?? id))];
    if (!unticked.includes(task.key)) return [{ ...task, after }];
    inPlaceOf.set(task.id, after);
    return [];
  });
}
