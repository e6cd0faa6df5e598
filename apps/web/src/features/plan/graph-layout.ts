export interface Cell {
  column: number;
  row: number;
}

/** Puts each task in the column after its last dependency. A plan is validated to have no cycles. */
export function layOut(tasks: { id: string; dependsOn: string[] }[]): Map<string, Cell> {
  const cells = new Map<string, Cell>();
  let waiting = tasks;
  for (let column = 0; waiting.length > 0 && column < tasks.length; column++) {
    const ready = waiting.filter(({ dependsOn }) => dependsOn.every((id) => cells.has(id)));
    for (const [row, { id }] of ready.entries()) cells.set(id, { column, row });
    waiting = waiting.filter(({ id }) => !cells.has(id));
  }
  return cells;
}
