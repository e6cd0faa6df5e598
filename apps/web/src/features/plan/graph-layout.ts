export const BOX = { width: 224, height: 58 };
const GAP = { x: 56, y: 14 };

interface Task {
  id: string;
  dependsOn: string[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** The top left corner of each task's box. */
  corners: Map<string, Point>;
  /** Each arrow as the stretches in which it crosses a gap between columns. Between two of them it runs level. */
  arrows: { from: string; to: string; crossings: [Point, Point][] }[];
}

const mean = (numbers: number[]): number => numbers.reduce((sum, each) => sum + each, 0) / Math.max(1, numbers.length);
const leftOf = (column: number): number => column * (BOX.width + GAP.x);

/**
 * Puts each task in the column after its last dependency; `tasks` are in dependency order. A column that a task's
 * arrows must pass keeps a lane free for them, so that none runs behind a box and seems to start or end there.
 */
export function layOut(tasks: Task[]): Layout {
  const columns = new Map<string, number>();
  const columnOf = (id: string): number => columns.get(id) ?? 0;
  for (const { id, dependsOn } of tasks) columns.set(id, Math.max(-1, ...dependsOn.map(columnOf)) + 1);
  const passes = (id: string, column: number): boolean =>
    columnOf(id) < column && tasks.some((later) => later.dependsOn.includes(id) && columnOf(later.id) > column);

  /** For each column, the height at which each task's box or lane has its middle. */
  const middles: Map<string, number>[] = [];
  const middleOf = (id: string, column: number): number => middles[column]?.get(id) ?? 0;
  let height = 0;
  for (let column = 0; column <= Math.max(...columns.values()); column++) {
    const slots = tasks.flatMap(({ id, dependsOn }) => {
      if (columnOf(id) === column) return { id, sources: dependsOn, size: BOX.height };
      return passes(id, column) ? { id, sources: [id], size: 0 } : [];
    });
    const pull = ({ sources }: (typeof slots)[number]): number => mean(sources.map((id) => middleOf(id, column - 1)));
    const placed = new Map<string, number>();
    let top = 0;
    for (const { id, size } of slots.toSorted((a, b) => pull(a) - pull(b) || b.size - a.size)) {
      placed.set(id, top + size / 2);
      top += size + GAP.y;
    }
    middles.push(placed);
    height = Math.max(height, top - GAP.y);
  }

  const arrows = tasks.flatMap(({ id: to, dependsOn }) =>
    [...new Set(dependsOn)].map((from) => {
      const crossings = Array.from({ length: columnOf(to) - columnOf(from) }, (_, index): [Point, Point] => {
        const next = columnOf(from) + index + 1;
        return [
          { x: leftOf(next) - GAP.x, y: middleOf(from, next - 1) },
          { x: leftOf(next), y: middleOf(next === columnOf(to) ? to : from, next) },
        ];
      });
      return { from, to, crossings };
    }),
  );
  const corners = new Map(
    tasks.map(({ id }) => [id, { x: leftOf(columnOf(id)), y: middleOf(id, columnOf(id)) - BOX.height / 2 }]),
  );
  return { width: leftOf(middles.length) - GAP.x, height, corners, arrows };
}
