import type { RunRecord, Submission } from '../model/run.ts';

/** A glob's folders up to its first wildcard. Two scopes can share a file only if one such stem leads the other. */
function stem(pattern: string): string[] {
  const parts = pattern.split('/').filter((part) => part !== '' && part !== '.');
  const wild = parts.findIndex((part) => /[*?[{]/.test(part));
  return wild < 0 ? parts : parts.slice(0, wild);
}

const leads = (short: string[], long: string[]): boolean => short.every((part, index) => part === long[index]);

export function scopesOverlap(a: Submission, b: Submission): boolean {
  if (a.repo !== b.repo) return false;
  const theirs = (b.request.scope ?? []).map(stem);
  return (a.request.scope ?? [])
    .map(stem)
    .some((ours) => theirs.some((other) => leads(ours, other) || leads(other, ours)));
}

/**
 * Who gets the next slot: the highest priority; then the repository with the fewest runs at work; then the one that was
 * served longest ago; then the oldest run. `queued` is in order of arrival.
 */
export function nextInLine(
  queued: RunRecord[],
  working: RunRecord[],
  lastServed: ReadonlyMap<string, number>,
): RunRecord | undefined {
  const load = new Map<string, number>();
  for (const { repo } of working) load.set(repo, (load.get(repo) ?? 0) + 1);
  const compare = (a: RunRecord, b: RunRecord): number =>
    b.priority - a.priority ||
    (load.get(a.repo) ?? 0) - (load.get(b.repo) ?? 0) ||
    (lastServed.get(a.repo) ?? 0) - (lastServed.get(b.repo) ?? 0) ||
    Number(a.createdAt > b.createdAt) - Number(a.createdAt < b.createdAt);
  return queued.reduce<RunRecord | undefined>(
    (best, run) => (best === undefined || compare(run, best) < 0 ? run : best),
    undefined,
  );
}
