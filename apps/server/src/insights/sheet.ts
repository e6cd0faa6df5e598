/** What is counted on each topic. Every figure is a whole number, so that taking a run back leaves no remainder. */
interface Figures {
  runs: Outcome;
  pairing: Outcome | 'approvals' | 'rounds';
  round: Spent | 'held' | 'passed' | 'raised' | 'resolved';
  escalation: Spent | 'runs' | 'passedNext' | 'ready';
  adjudication: 'count' | 'overruled';
  family: 'reviews' | 'approvals' | 'findings';
  role: Spent | Tokens;
  model: Spent | Tokens;
  retry: 'count';
  wait: 'count' | 'ms';
}
export type Spent = 'calls' | 'priced' | 'unpriced' | 'estimated' | 'microUsd';
export type Outcome = Spent | 'runs' | 'ready' | 'workingMs';
type Tokens = 'inputTokens' | 'outputTokens';

export type Topic = keyof Figures;
export type Counts<Figure extends string> = Partial<Record<Figure, number>>;

/** Sums by topic and subject. Sheets add up, so a period's figures come from its days, however many runs they hold. */
export type Sheet = Record<string, Record<string, number>>;

/** A run's sheets, by day. */
export type Tally = Record<string, Sheet>;

export function addSheet(sheet: Sheet, other: Sheet, sign: 1 | -1 = 1): void {
  for (const [key, figures] of Object.entries(other)) {
    const line = sheet[key] ?? {};
    for (const [figure, amount] of Object.entries(figures)) {
      line[figure] = (line[figure] ?? 0) + sign * amount;
      if (line[figure] === 0) delete line[figure];
    }
    if (Object.keys(line).length > 0) sheet[key] = line;
    else delete sheet[key];
  }
}

export function note<T extends Topic>(sheet: Sheet, topic: T, subject: string[], counts: Counts<Figures[T]>): void {
  addSheet(sheet, { [JSON.stringify([topic, ...subject])]: counts as Record<string, number> });
}

export type Line<T extends Topic> = Counts<Figures[T]> & { subject: string[] };

/** In the order of their subjects. */
export function linesOn<T extends Topic>(sheet: Sheet, topic: T): Line<T>[] {
  return Object.keys(sheet)
    .filter((key) => key.startsWith(`["${topic}"`))
    .sort()
    .map((key) => ({ ...sheet[key], subject: JSON.parse(key).slice(1) }) as Line<T>);
}
