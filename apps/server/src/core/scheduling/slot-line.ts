import type { RunRecord } from '../model/run.ts';

/** A run, and its number among those that the server has taken in. */
export interface Arrived {
  run: RunRecord;
  arrival: number;
}

const byPriority = (a: Arrived, b: Arrived): number => b.run.operator.priority - a.run.operator.priority;

const byAge = (a: Arrived, b: Arrived): number =>
  Number(a.run.createdAt > b.run.createdAt) - Number(a.run.createdAt < b.run.createdAt) || a.arrival - b.arrival;

/** The index that the run has in its repository's line, or would have. */
function placeIn(line: Arrived[], member: Arrived): number {
  let [from, to] = [0, line.length];
  while (from < to) {
    const middle = (from + to) >> 1;
    const other = line[middle];
    if (other && (byPriority(other, member) || byAge(other, member)) < 0) from = middle + 1;
    else to = middle;
  }
  return from;
}

function* merged(lines: Arrived[][], compare: (a: Arrived, b: Arrived) => number): Generator<RunRecord> {
  const places = lines.map(() => 0);
  for (;;) {
    let first: { member: Arrived; line: number } | undefined;
    for (const [line, place] of places.entries()) {
      const member = lines[line]?.[place];
      if (member && (!first || compare(member, first.member) < 0)) first = { member, line };
    }
    if (!first) return;
    places[first.line] = (places[first.line] ?? 0) + 1;
    yield first.member.run;
  }
}

/** Queued runs, kept in order for each repository, so that the next one is found without sorting them all. */
export class SlotLine {
  private readonly byRepository: Map<string, Arrived[]>;

  /** With `original`, a copy that can be changed without changing that. */
  constructor(original?: SlotLine) {
    this.byRepository = new Map([...(original?.byRepository ?? [])].map(([repoId, line]) => [repoId, [...line]]));
  }

  add(member: Arrived): void {
    const line = this.byRepository.get(member.run.repoId) ?? [];
    line.splice(placeIn(line, member), 0, member);
    this.byRepository.set(member.run.repoId, line);
  }

  /** `member` is as it was added. */
  remove(member: Arrived): void {
    const line = this.byRepository.get(member.run.repoId) ?? [];
    line.splice(placeIn(line, member), 1);
    if (line.length === 0) this.byRepository.delete(member.run.repoId);
  }

  /**
   * Who gets a slot first: the highest priority; then the repository with the fewest runs at work; then the one that was
   * served longest ago; then the oldest run. Later changes to the line do not show in the result.
   */
  inOrder(working: RunRecord[], lastServed: ReadonlyMap<string, number>): Generator<RunRecord> {
    const [load, served] = [new Map<string, number>(), new Map(lastServed)];
    for (const { repoId } of working) load.set(repoId, (load.get(repoId) ?? 0) + 1);
    const by = (counts: Map<string, number>, a: Arrived, b: Arrived): number =>
      (counts.get(a.run.repoId) ?? 0) - (counts.get(b.run.repoId) ?? 0);
    return merged(
      [...this.byRepository.values()].map((line) => line.slice()),
      (a, b) => byPriority(a, b) || by(load, a, b) || by(served, a, b) || byAge(a, b),
    );
  }
}
