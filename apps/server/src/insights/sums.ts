/** What is counted on each topic. Every figure is a whole number, so that taking a run back leaves no remainder. */
interface Figures {
  runs: Outcome;
  pairing: Outcome | 'approvals' | 'rounds';
  /** How many of a writer's runs were reviewed, and the outcome of those that failed to get as far. */
  writer: Outcome | 'reviewed';
  round: Spent | 'held' | 'passed' | 'raised' | 'resolved';
  escalation: Spent | 'runs' | 'passedNext' | 'ready';
  adjudication: 'count' | 'overruled';
  family: 'reviews' | 'approvals' | 'findings';
  role: Spent | Tokens;
  model: Spent | Tokens;
  retry: 'count';
  wait: 'count' | 'ms';
}
/** `understated` are those of the priced calls whose cost may leave something out. */
export type Spent = 'calls' | 'priced' | 'unpriced' | 'understated' | 'estimated' | 'microUsd';
export type Outcome = Spent | 'runs' | 'ready' | 'workingMs';
type Tokens = 'inputTokens' | 'outputTokens';

/** In a pairing's subject. No agent has this name. */
export const NO_REVIEWER = '';

export type Topic = keyof Figures;
export type Counts<Figure extends string> = Partial<Record<Figure, number>>;

/** Sums by topic and subject. Sums can be added to each other, so a period's figures come from its days, however many runs they hold. */
export type Sums = Record<string, Record<string, number>>;

/** What one run adds to each day's sums. */
export type Tally = Record<string, Sums>;

export function addSums(sums: Sums, other: Sums, sign: 1 | -1 = 1): void {
  for (const [key, figures] of Object.entries(other)) {
    const line = sums[key] ?? {};
    for (const [figure, amount] of Object.entries(figures)) {
      line[figure] = (line[figure] ?? 0) + sign * amount;
      if (line[figure] === 0) delete line[figure];
    }
    if (Object.keys(line).length > 0) sums[key] = line;
    else delete sums[key];
  }
}

export function addCounts<T extends Topic>(sums: Sums, topic: T, subject: string[], counts: Counts<Figures[T]>): void {
  addSums(sums, { [JSON.stringify([topic, ...subject])]: counts as Record<string, number> });
}

export type SumRow<T extends Topic> = Counts<Figures[T]> & { subject: string[] };

/** In the order of their subjects. */
export function rowsOn<T extends Topic>(sums: Sums, topic: T): SumRow<T>[] {
  return Object.keys(sums)
    .filter((key) => key.startsWith(`["${topic}"`))
    .sort()
    .map((key) => ({ ...sums[key], subject: JSON.parse(key).slice(1) }) as SumRow<T>);
}
