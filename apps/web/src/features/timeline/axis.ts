export interface TimeSpan {
  start: number;
  end: number;
}

/** A stretch in which nothing ran, drawn at a fixed width whatever its length. */
export interface AxisBreak {
  left: number;
  width: number;
  ms: number;
}

export interface Axis {
  /** Where a time lies, from 0 to 1. */
  positionOf(time: number): number;
  breaks: AxisBreak[];
  ticks: { left: number; ms: number }[];
}

const BREAK_SHARE = 0.06;
const SHORTEST_BREAK_MS = 5000;
const TICK_STEPS_MS = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400].map(
  (s) => s * 1000,
);
const MAX_TICKS = 7;

function merged(spans: TimeSpan[], joinWithinMs: number): TimeSpan[] {
  const stretches: TimeSpan[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = stretches.at(-1);
    if (last && start - last.end <= joinWithinMs) last.end = Math.max(last.end, end);
    else stretches.push({ start, end });
  }
  return stretches;
}

const lengthOf = (spans: TimeSpan[]): number => spans.reduce((sum, { start, end }) => sum + end - start, 0);

/** A time axis that shortens long waits, so that a night spent waiting for an operator leaves room for the steps. */
export function axisOver(spans: TimeSpan[]): Axis {
  const stretches = merged(spans, Math.max(SHORTEST_BREAK_MS, lengthOf(merged(spans, 0)) / 4));
  const busy = Math.max(1, lengthOf(stretches));
  const breakLength = busy * BREAK_SHARE;
  const total = busy + breakLength * (stretches.length - 1);
  const placed = stretches.map((stretch, index) => ({
    ...stretch,
    offset: lengthOf(stretches.slice(0, index)) + breakLength * index,
  }));
  function positionOf(time: number): number {
    const stretch = placed.findLast(({ start }) => start <= time);
    return stretch ? (stretch.offset + Math.min(time, stretch.end) - stretch.start) / total : 0;
  }
  const step = TICK_STEPS_MS.find((ms) => busy / ms < MAX_TICKS) ?? busy / MAX_TICKS;
  const ticks = Array.from({ length: Math.ceil(busy / step) }, (_, index) => {
    const ms = index * step;
    const breaksBefore = placed.findLastIndex(({ offset }, earlier) => offset - breakLength * earlier <= ms);
    return { ms, left: (ms + breakLength * Math.max(0, breaksBefore)) / total };
  });
  const breaks = placed.slice(1).map(({ start, offset }, index) => ({
    left: (offset - breakLength) / total,
    width: breakLength / total,
    ms: start - (placed[index]?.end ?? start),
  }));
  return { positionOf, breaks, ticks };
}

/** The row of each span, so that none overlaps another in its row. The spans come in the order of their starts. */
export function rowsOf(spans: TimeSpan[]): number[] {
  const ends: number[] = [];
  return spans.map(({ start, end }) => {
    const free = ends.findIndex((taken) => taken <= start);
    const row = free === -1 ? ends.length : free;
    ends[row] = end;
    return row;
  });
}
