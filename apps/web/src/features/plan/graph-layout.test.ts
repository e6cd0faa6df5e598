import { expect, test } from 'vitest';
import { BOX, layOut } from './graph-layout.ts';

test('an arrow that passes a column runs beside its boxes, and ends at its own task', () => {
  const dependencies = { A: '', B: '', C: 'A', D: 'C', E: 'AD', F: 'BD', G: 'BC' };
  const { arrows, corners, height } = layOut(
    Object.entries(dependencies).map(([id, on]) => ({ id, dependsOn: [...on] })),
  );
  expect(arrows.map(({ from, to }) => from + to)).toEqual(['AC', 'CD', 'AE', 'DE', 'BF', 'DF', 'BG', 'CG']);
  for (const { from, to, crossings } of arrows) {
    const points = crossings.flat();
    expect(points[0]).toEqual({ x: corners.get(from).x + BOX.width, y: corners.get(from).y + BOX.height / 2 });
    expect(points.at(-1)).toEqual({ x: corners.get(to).x, y: corners.get(to).y + BOX.height / 2 });
    for (const [, { x, y }] of crossings.slice(0, -1)) {
      expect([...corners].filter(([, box]) => box.x === x && y >= box.y && y <= box.y + BOX.height)).toEqual([]);
      expect(y).toBeLessThanOrEqual(height);
    }
  }
});
