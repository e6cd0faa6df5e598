// What has changed in a phase of a planned task, and by whom, once a person has committed or the base has moved.
import type { PhaseChange, PhaseHistory } from '../../core/model/plan-facts.ts';
import type { FileChange } from '../../core/model/results.ts';
import { type GitOptions, git } from '../git.ts';
import { LIST_CHANGES, parseFileChanges } from '../git-output.ts';

export async function readPhaseChanges(
  { start, byPerson, head, base }: PhaseHistory,
  options: GitOptions,
): Promise<PhaseChange[]> {
  const between = async (from: string, to: string): Promise<Map<string, FileChange>> =>
    new Map(parseFileChanges(await git([...LIST_CHANGES, from, to], options)).map((each) => [each.path, each]));

  const inPhase = await between(start.head, head);
  if (base !== start.base) {
    // A file that the run had left alone, and still does, has only followed the base.
    const [before, now] = [await between(start.base, start.head), await between(base, head)];
    for (const path of inPhase.keys()) if (!before.has(path) && !now.has(path)) inPhase.delete(path);
  }

  const changes = new Map<string, PhaseChange>(
    [...inPhase].map(([path, each]) => [path, { ...each, since: start.head }]),
  );
  for (const { from, to } of byPerson) {
    const later = await between(to, head);
    for (const path of (await between(from, to)).keys()) {
      const [byWriter, overall] = [later.get(path), inPhase.get(path)];
      if (byWriter) changes.set(path, { ...byWriter, since: to });
      else if (overall) changes.set(path, { ...overall, byPerson: true });
      else changes.delete(path);
    }
  }
  return [...changes.values()];
}
