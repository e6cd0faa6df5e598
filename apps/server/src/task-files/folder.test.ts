import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { INPUT_LIMITS } from '@countersign/shared';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { openDependencies } from './folder.ts';
import { inDependencyOrder } from './order.ts';
import { readTasks } from './read.ts';
import { readTaskFile } from './task-file.ts';

let root: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'tasks-'));
});
afterEach(() => rmSync(root, { recursive: true }));

function readFolder(files: Record<string, string>) {
  for (const name of Object.keys(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), files[name]);
  }
  return readTasks(root);
}

const prompt = (id: string, ...after: string[]) =>
  `# ${id}: Work\n## Dependencies\n${after.map((other) => `- ${other}\n`).join('')}`;

test('a folder gives its open tasks in dependency order', async () => {
  const { tasks, warnings } = await readFolder({
    'README.md': '# Not a task',
    'AB-1-old/PROMPT.md': prompt('AB-1'),
    'AB-1-old/.DONE': '',
    'AB-2/PROMPT.md': `\ufeff${prompt('AB-2', 'AB-1', 'AB-3').replaceAll('\n', '\r\n')}`,
    'AB-2/notes.md': '# Not a task',
    'area/AB-3/PROMPT.md': prompt('AB-3'),
    'area/stray.md': '# Perhaps a task',
    'announce.md': '---\nafter: ab-2\n---\nTell everyone.',
  });
  expect(tasks.map(({ id, after }) => [id, ...after])).toEqual([['AB-3'], ['AB-2', 'AB-3'], ['announce', 'AB-2']]);
  expect(warnings).toEqual([expect.stringContaining('stray.md is passed over')]);
  expect(await openDependencies(await readTaskFile(join(root, 'AB-2/PROMPT.md')))).toEqual(['AB-3']);
});

test('a dependency that names a file of the folder counts, and a package does not', async () => {
  const { tasks } = await readFolder({
    'export.md': '# Export\n## Depends on\n- `totals.md` (must be right first)\n- react-19',
    'totals.md': '# Totals',
  });
  expect(tasks.map(({ id, after }) => [id, ...after])).toEqual([['totals'], ['export', 'totals']]);
  expect((await readTasks(join(root, 'export.md'))).tasks[0].after).toEqual(['totals']);
});

test('a task is found at any depth, and once', async () => {
  symlinkSync(root, join(root, 'loop'));
  const { tasks } = await readFolder({ 'a/b/c/d/AB-1/PROMPT.md': prompt('AB-1') });
  expect(tasks.map(({ id }) => id)).toEqual(['AB-1']);
});

test.each([
  [
    'a cycle',
    { 'a.md': prompt('AB-1', 'AB-2'), 'b.md': prompt('AB-2', 'AB-3'), 'c.md': prompt('AB-3', 'AB-2') },
    'AB-2 → AB-3 → AB-2',
  ],
  [
    'an unknown id',
    { 'a.md': prompt('AB-1', 'AB-02'), 'b.md': prompt('AB-2') },
    /a\.md: it comes after AB-02.*Did you mean AB-2/,
  ],
  ['one id twice', { 'a.md': prompt('AB-1'), 'b.md': prompt('AB-1') }, /a\.md and .*b\.md both have the id AB-1/],
  ['no task', { 'a.txt': '' }, 'holds no task'],
  [
    'too many tasks',
    Object.fromEntries(Array.from({ length: INPUT_LIMITS.openTasks + 1 }, (_, n) => [`${n}.md`, 'Work'])),
    'the limit is 200',
  ],
])('a folder with %s is refused whole', async (_, files, message) => {
  await expect(readFolder(files)).rejects.toThrow(message);
});

test('in any graph without a cycle, each task follows all that it comes after', () => {
  const graphs = fc
    .array(fc.array(fc.nat()), { maxLength: 30 })
    .map((links) =>
      links.map((targets, n) => ({
        id: `T-${n}`,
        path: `${n}.md`,
        after: n ? targets.map((target) => `T-${target % n}`) : [],
      })),
    )
    .chain((tasks) => fc.shuffledSubarray(tasks, { minLength: tasks.length }));
  fc.assert(
    fc.property(graphs, (tasks) => {
      const order = inDependencyOrder(tasks, []).map(({ id }) => id);
      expect(order.toSorted()).toEqual(tasks.map(({ id }) => id).toSorted());
      for (const { id, after } of tasks)
        for (const other of after) expect(order.indexOf(other)).toBeLessThan(order.indexOf(id));
    }),
    { seed: 1 },
  );
});
