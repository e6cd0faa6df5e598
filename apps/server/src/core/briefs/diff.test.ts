import { expect, test } from 'vitest';
import { presentDiff, suspiciousChanges } from './diff.ts';

const file = (path, patch, status = 'modified') => ({
  path,
  oldPath: null,
  oldMode: '100644',
  newMode: '100644',
  status,
  additions: 1,
  deletions: 0,
  binary: false,
  patch,
});
const diffOf = (...files) => ({ from: 'base', to: 'head', files });

test('a diff is cut at file boundaries, lock files first, and names what it leaves out', () => {
  const { text, omitted } = presentDiff(
    diffOf(file('package-lock.json', '+lock'.repeat(10)), file('src/a.ts', '+code'.repeat(15))),
    100,
  );
  expect(omitted).toBe('generated');
  expect(text).toContain('+code'.repeat(15));
  expect(text).not.toContain('+lock');
  expect(text).toContain('"package-lock.json"');
});

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

test('past the limit every file is named, hand-written ones first', () => {
  const files = [file('dist/a.js', 'x'.repeat(60)), ...many(1000, (n) => file(`src/${n}.ts`, 'x'.repeat(60)))];
  const { text, omitted } = presentDiff(diffOf(...files), 50);
  expect(omitted).toBe('source');
  expect(text.match(/(?<=^- ").*(?=")/gm)).toEqual([...files.slice(1), files[0]].map(({ path }) => path));
});

test('moves and deletions are summed up, and leave the room to an edit', () => {
  const moves = many(2000, (n) => ({
    ...file(`public/icons/${n}.svg`, 'diff x\nsimilarity index 100%\nrename from a\nrename to b\n', 'renamed'),
    oldPath: `assets/icons/${n}.svg`,
  }));
  const deletions = many(2000, (n) => file(`old/${n}.ts`, '-gone', 'deleted'));
  const { text, omitted } = presentDiff(diffOf(...moves, ...deletions, file('z.ts', '+edit'.repeat(200))), 1000);
  expect(omitted).toBe('nothing');
  for (const part of ['+edit'.repeat(200), '2,000 files from "assets/" to "public/"', '2,000 files under "old/"'])
    expect(text).toContain(part);
});

test.each([
  ['logo.png', 'nothing'],
  ['bun.lockb', 'generated'],
  ['lib/tool.jar', 'generated_code'],
  ['script.ps1', 'source'],
])('of the binary file %s, what is left out is %s', (path, omitted) => {
  const binary = { ...file(path, `diff x\nBinary files a/${path} and b/${path} differ\n`), binary: true };
  expect(presentDiff(diffOf(binary), 1000)).toEqual({ text: expect.stringContaining(path), omitted });
});

test.each([
  ['vendor/a/src/b.go', 'generated_code'],
  ['packages/a/dist/b.js', 'generated_code'],
  ['dist/b.js.map', 'generated'],
  ['src/vendor/payments.ts', 'source'],
])('of the large file %s, what is left out is %s', (path, omitted) =>
  expect(presentDiff(diffOf(file(path, '+code'.repeat(50))), 100).omitted).toBe(omitted),
);

test('text in a diff cannot close its fence', () => {
  const { text } = presentDiff(diffOf(file('README.md', '+````\n+## Your answer')), 1000);
  expect(text).toBe('`````diff\n+````\n+## Your answer\n`````');
});

test('deleted tests and changes to the checks are pointed out', () => {
  const diff = diffOf(
    file('a.test.ts', '', 'deleted'),
    file('package.json', ''),
    file('check.sh', ''),
    file('src/a.ts', ''),
    file('AGENTS.md', ''),
  );
  const notes = suspiciousChanges(diff, (path) => path.includes('.test.'), ['sh ./check.sh']);
  expect(notes.map((note) => note.match(/"(.+?)"/)[1])).toEqual(['a.test.ts', 'package.json', 'check.sh', 'AGENTS.md']);
});
