// Input past a limit is refused quickly, and input within the limits is read quickly whatever it holds.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../../../test/support/repository.ts';
import { Refusal } from '../core/model/refusal.ts';
import { parseRepositoryFile } from '../settings/files.ts';
import { readTasks } from './read.ts';

/** Processor time, with room for a busy machine. Work that grows by the square takes far longer. */
const QUICK_MS = 2000;

const times = <T>(count: number, make: (n: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n));
const lines = (count: number, make: (n: number) => string): string => `${times(count, make).join('\n')}\n`;

async function outcomeOf(read: () => unknown): Promise<string> {
  const before = process.cpuUsage();
  const outcome = await (async () => read())().then(
    () => 'read',
    (error) => (error instanceof Refusal ? error.message : Promise.reject(error)),
  );
  const { user, system } = process.cpuUsage(before);
  expect((user + system) / 1000).toBeLessThan(QUICK_MS);
  expect(outcome.length).toBeLessThan(5000);
  return outcome;
}

const stories = (userStories: unknown[], more = {}) => JSON.stringify({ userStories, ...more }, null, 1);
const issue = (id: number, more = {}) => JSON.stringify({ id: `b-${id}`, title: 'a', ...more });
const doubling = (use: (name: string) => string) =>
  `a0: &a0 {x: 1}\n${lines(40, (n) => `a${n + 1}: &a${n + 1} ${use(`*a${n}`)}`)}`;

// biome-ignore format: a row for each case
const FILES: [what: string, name: string, text: () => string, outcome: string][] = [
  ['boxes in a step', 'a.md', () => `### Step 1: a\n${'- [ ] x\n'.repeat(19_000)}`, '19,000 boxes, and the limit is 500'],
  ['steps', 'a.md', () => lines(9000, (n) => `### Step ${n}: a\n- [ ] x`), '9,000 steps'],
  ['criteria', 'a.md', () => `## Acceptance criteria\n${'- *x*\n'.repeat(19_000)}`, '19,000 criteria'],
  ['paragraphs', 'a.md', () => 'a\n\n'.repeat(40_000), '20,000 items'],
  ['lines', 'a.md', () => 'a\n'.repeat(500_000), '100,000 lines'],
  ['quotations', 'a.md', () => '> '.repeat(500_000), 'nested more than 32'],
  ['lists in lists', 'a.md', () => lines(900, (n) => `${'  '.repeat(n)}- a`), 'nested more than 32'],
  ['emphasis and links', 'a.md', () => `# ${'*a [b]('.repeat(50_000)}\n\n${'_a `'.repeat(100_000)}`, 'read'],
  ['spaces and dashes', 'a.md', () => `a\n${' '.repeat(400_000)}b\n${'–'.repeat(150_000)}c`, 'read'],
  ['keys below a rule', 'a.md', () => `a\n\n---\n${lines(90_000, (n) => `k${n}: 1`)}`, 'read'],
  ['keys in front matter', 'a.md', () => `---\n${lines(3000, (n) => `k${n}: 1`)}---\na`, '3,000 keys'],
  ['aliases in front matter', 'a.md', () => `---\n${doubling((a) => `[${a}, ${a}]`)}---\na`, 'expand to more'],
  ['open items', 'todo.md', () => `# ${'long '.repeat(100_000)}\n${lines(19_000, (n) => `- [ ] ${n % 2 ? n : 'a'}`)}`, 'the limit is 200'],
  ['phases', 'tasks.md', () => lines(9000, (n) => `## Phase ${n}\n- [ ] T0${n} a`), '9,000 steps'],
  ['citations', 'tasks.md', () => `- [ ] 1. a\n  - _Requirements: ${times(90_000, (n) => `1.${n}`)}_`, 'citations'],
  ['values', 'prd.json', () => `{"userStories":[${'{},'.repeat(5_000_000)}{}]}`, '500,000 values'],
  ['levels', 'prd.json', () => `{"userStories":${'['.repeat(8_000_000)}`, 'nested more than 32'],
  ['broken JSON', 'prd.json', () => `{"a":\n"${'x'.repeat(15_000_000)}",}`, 'prd.json:2: not valid JSON'],
  ['stories', 'prd.json', () => stories(times(19_000, (id) => ({ id, title: 'a' }))), '19,000 tasks'],
  ['a repeated description', 'prd.json', () => stories(times(200, (id) => ({ id, title: 'a' })), { description: 'x'.repeat(900_000) }), '8 MiB'],
  ['wrong dependencies', 'prd.json', () => stories([{ id: 1, title: 'a', dependsOn: times(20_000, () => null) }]), 'and 19990 more'],
  ['dependencies', 'tasks.json', () => JSON.stringify({ tasks: times(19_000, (id) => id ? { id, status: 'done' } : { id, title: 'a', dependencies: times(19_000, (n) => `${n}.1`) }) }), '19,000 dependencies'],
  ['issues', 'issues.jsonl', () => lines(100_000, issue), '100,000 lines'],
  ['open issues', 'issues.jsonl', () => lines(5000, issue), '5,000 tasks'],
  ['parents', 'issues.jsonl', () => lines(1000, (n) => issue(n, { issue_type: n ? 'epic' : 'task', dependencies: [{ depends_on_id: `b-${n + 1}`, type: 'parent-child' }] })), 'nested more than 32'],
];

test.for(FILES)('many %s, in %s', async ([, name, make, outcome]) => {
  const [path, text] = [`/nowhere/${name}`, make()];
  const read = async (file: string) => (file === path ? text : null);
  const each = name === 'todo.md' ? 'always' : undefined;
  expect(await outcomeOf(() => readTasks(path, { read, each }))).toContain(outcome);
});

test("a folder's open tasks are measured before any is read", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'limits-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFiles(folder, Object.fromEntries(times(10, (n) => [`${n}.md`, 'a '.repeat(500_000)])));
  const read = () => Promise.reject(new Error('It was read.'));
  const onlyTasks = (path: string) =>
    /\d\.md$/.test(path) && !/[012]\.md$/.test(path) ? read() : Promise.resolve(null);
  expect(await outcomeOf(() => readTasks(folder, { read: onlyTasks }))).toContain('8 MiB');
});

test.for([
  ['unknown keys', lines(3000, (n) => `k${n}: 1`), 'and 2990 more'],
  ['tokens', `verify: [${'a,'.repeat(100_000)}]`, '10,000 keys, values and marks'],
  ['lines', '\n'.repeat(200_000), '10,000 lines'],
  ['faults', '}\n'.repeat(4000), 'not valid YAML'],
  ['levels', `a: ${'['.repeat(40)}${']'.repeat(40)}`, 'nested more than 16'],
  ['aliases', `a: &a 1\nb: [${'*a,'.repeat(200)}]`, '100 aliases'],
  ['merges', doubling((a) => `{<<: [${a}, ${a}]}`), 'expand to more'],
  ['pasted spaces', `verify: a${'\u00a0'.repeat(60_000)}b${' '.repeat(100_000)}c`, 'read'],
  ['commands', `verify: [${'a,'.repeat(600)}]`, '500'],
  ['stars in a glob', `protect: ["${'*a'.repeat(20)}b"]`, 'protect[0]: a glob may have at most 4 stars'],
])('many %s, in a settings file', async ([, text, outcome]) => {
  expect(await outcomeOf(() => parseRepositoryFile('countersign.yaml', text))).toContain(outcome);
});
