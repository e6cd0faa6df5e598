export interface Span {
  start: number;
  end: number;
}

/** A stretch in which nothing ran, drawn at a fixed width whatever its length. */
export interface Break {
  left: number;
  width: number;
  ms: number;
}

export interface Axis {
  /** Where a time lies, from 0 to 1. */
  place(time: number): number;
  breaks: Break[];
  ticks: { left: number; ms: number }[];
}

const BREAK_SHARE = 0.06;
const SHORTEST_BREAK_MS = 5000;
const TICK_STEPS_MS = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400].map(
  (s) => s * 1000,
);
const MOST_TICKS = 7;

function merged(spans: Span[], joinWithinMs: number): Span[] {
  const stretches: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = stretches.at(-1);
    if (last && start - last.end <= joinWithinMs) last.end = Math.max(last.end, end);
    else stretches.push({ start, end });
  }
  return stretches;
}

const lengthOf = (spans: Span[]): number => spans.reduce((sum, { start, end }) => sum + end - start, 0);

/** A time axis that folds long waits, so that a night spent waiting for an operator does not flatten the work. */
export function axisOver(spans: Span[]): Axis {
  const stretches = merged(spans, Math.max(SHORTEST_BREAK_MS, lengthOf(merged(spans, 0)) / 4));
  const busy = Math.max(1, lengthOf(stretches));
  const folded = busy * BREAK_SHARE;
  const total = busy + folded * (stretches.length - 1);
  const placed = stretches.map((stretch, index) => ({
    ...stretch,
    offset: lengthOf(stretches.slice(0, index)) + folded * index,
  }));
  function place(time: number): number {
    const stretch = placed.findLast(({ start }) => start <= time);
    return stretch ? (stretch.offset + Math.min(time, stretch.end) - stretch.start) / total : 0;
  }
  const step = TICK_STEPS_MS.find((ms) => busy / ms < MOST_TICKS) ?? busy / MOST_TICKS;
  const ticks = Array.from({ length: Math.ceil(busy / step) }, (_, index) => {
    const ms = index * step;
    const breaksBefore = placed.findLastIndex(({ offset }, earlier) => offset - folded * earlier <= ms);
    return { ms, left: (ms + folded * Math.max(0, breaksBefore)) / total };
  });
  const breaks = placed.slice(1).map(({ start, offset }, index) => ({
    left: (offset - folded) / total,
    width: folded / total,
    ms: start - (placed[index]?.end ?? start),
  }));
  return { place, breaks, ticks };
}

/** The row of each span, so that none overlaps another in its row. The spans come in the order of their starts. */
export function rowsOf(spans: Span[]): number[] {
  const ends: number[] = [];
  return spans.map(({ start, end }) => {
    const free = ends.findIndex((taken) => taken <= start);
    const row = free === -1 ? ends.length : free;
    ends[row] = end;
    return row;
  });
}
