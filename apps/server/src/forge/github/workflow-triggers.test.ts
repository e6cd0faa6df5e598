import { expect, test } from 'vitest';
import { isSureToStart } from './workflow-triggers.ts';

const FILES = ['README.md', 'src/money/round.js'];

const starts = (on: string, files = FILES) =>
  isSureToStart(`on: { ${on} }`, {
    pull_request: { branch: 'release/2', changedFiles: async () => files },
    push: { branch: 'countersign/round', changedFiles: async () => files },
  });

test.for<[string, boolean]>([
  ["paths: ['src/**']", true],
  ["paths: ['**.js']", true],
  ["paths: ['**/README.md']", true],
  ["paths: ['*.js', src, 'README.md/**', './src/**', '**.{js,ts}']", false],
  ["paths: ['src/**', '!src/money/**']", false],
  ["paths: ['src/**', '!src/money/**', '**/round.js']", true],
  ["paths: ['src/**', '!**.jsx?']", false],
  ["paths-ignore: ['**.md']", true],
  ["paths-ignore: ['**.md', 'src/**']", false],
  ["branches: ['v[0-9]+', 'release/*']", true],
  ["branches: ['*']", false],
  ["branches: ['**', '!release/**']", false],
  ['branches-ignore: [main]', true],
  ["branches: [main], paths: ['**']", false],
  ['unknown: [filter]', false],
])('a pull request is sure to pass { %s }: %s', async ([filters, expected]) =>
  expect(await starts(`pull_request: { ${filters} }`)).toBe(expected),
);

test('a filter of tags alone lets no branch through', async () => {
  expect(await starts("push: { tags: ['**'] }")).toBe(false);
  expect(await starts("push: { tags: ['**'], branches: ['**'] }")).toBe(true);
});

test('files that GitHub may not look at start nothing', async () => {
  const files = [...FILES, ...Array.from({ length: 300 }, (_, n) => `docs/${n}.md`)];
  expect(await starts("pull_request: { paths: ['src/**'] }", files)).toBe(false);
  expect(await starts("pull_request: { paths: ['docs/**'] }", files)).toBe(true);
});
