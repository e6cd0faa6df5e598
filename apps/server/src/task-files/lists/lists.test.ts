import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { type ReadOptions, readPastedList, readTasks } from '../read.ts';
import type { TaskSet } from '../task-file.ts';

let root: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'lists-'));
});
afterEach(() => rmSync(root, { recursive: true }));

function read(files: Record<string, string>, path = Object.keys(files)[0], options?: ReadOptions) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return readTasks(join(root, path), options);
}

const each = (text: string) => readPastedList(text, 'always');
const titles = ({ tasks }: TaskSet) => tasks.map(({ title }) => title);
const graph = ({ tasks }: TaskSet) => tasks.map(({ id, after }) => [id, ...after].join(' '));
const reasons = ({ leftOut }: TaskSet) => leftOut.map(({ id, reason }) => `${id}: ${reason}`);

describe('a Markdown list', () => {
  test('gives each open box with its notes, its place and its criteria', async () => {
    const { tasks, done } = await each(
      '---\nverify: make\n---\n# TODO\n- a remark\n- [x] Store\n## Billing\n- Exports\n  - [ ] **Export** `a_b`\n    as CSV\n    - [ ] quote commas\n    - Done when: Excel opens it\n',
    );
    expect(done).toBe(1);
    expect(tasks).toMatchObject([
      { title: 'Export `a_b` as CSV', acceptance: ['Excel opens it'], settings: { verify: ['make'] } },
    ]);
    expect(tasks[0].task).toContain('\n- [ ] quote commas');
    expect(tasks[0].task).toContain('TODO > Billing > Exports');
  });

  test.each([
    ['as Windows saves it', '\ufeff- [ ] One\r\n\t- [ ] part\r\n- [X] Old\r\n- [ ] Two'],
    ['with boxes typed loosely', '-[ ] One\n - [] Two\n* [ x] Old\n+ [✓] Older\n- [ ] ~~Dropped~~'],
    ['with pasted marks', '•\u00a0[\u00a0]\u00a0One\n☐ Two\n☑ Old'],
    ['with numbers and shallow nesting', '1. [ ] One\n  - [ ] part\n2) [ ] Two'],
    [
      'beside code, comments and tags',
      '```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n<details>\n- [ ] One\n</details>\n\n> - [ ] no\n\n[ ] Two',
    ],
    ['without boxes', 'Todo\n====\n- One\n  - part\n- [Two](http://a.example)\n- ✅ Old\n\n---\n## Done\n- Older'],
  ])('reads the same %s', async (_, text) => {
    expect(titles(await each(text))).toEqual(['One', 'Two']);
  });

  test('leaves out and names a topic whose parts are all struck out', async () => {
    const set = await each('- Build\n\t- ~~Add tests~~\n- Sky\n\t- ~~Stars~~\n\t- Clouds\n- Audio');
    expect(titles(set)).toEqual(['Sky', 'Audio']);
    expect(set.leftOut).toMatchObject([{ title: 'Build', reason: 'all that is under it is done.' }]);
  });

  test('knows a task again after the list has grown, been reordered and been annotated', async () => {
    const keys = async (text: string) => (await each(text)).tasks.map(({ key }) => key);
    const [a, b] = await keys('- [ ] Support C++\n- [ ] Support C#');
    const later = await keys('## New\n- [ ] Support C\n## Old\n- [ ] Support C#\n  - a note\n- [ ] Support C++');
    expect([new Set(later).size, ...later.slice(1)]).toEqual([3, b, a]);
  });

  test('keeps items of the same words apart, and says what it leaves out', async () => {
    const set = await each(
      '# A\n- [ ] Test it\n# B\n- [ ] Test it\n- [ ] Test it\n- [-] Maybe\n- [x] Old\n  - [ ] rest',
    );
    expect(new Set(set.tasks.map(({ id }) => id)).size).toBe(2);
    expect(reasons(set)).toEqual(['The list:5: it repeats an item above.', 'The list:6: its box is marked [-].']);
    expect(set.warnings).toEqual([expect.stringContaining('The list:8: this box is open under one that is ticked')]);
  });

  test.each(
    [
      ['- [ ] One\n- [?] Two', ':2: [?] does not say'],
      ['- [ ] One\n```\n- [ ] Two', ':2: this code block or comment is never closed'],
      ['- [ ] One\n<<<<<<< HEAD\n- [ ] Two\n=======\n>>>>>>> other', ':2: a merge conflict'],
      ['---\nverify: make\n\n- [ ] One', ':2: "verify" would be passed over'],
      ['Only prose', 'there is no list here'],
      [Array.from({ length: 201 }, (_, n) => `- [ ] Task ${n}`).join('\n'), '201 tasks, and the limit is 200'],
      ['- a\n'.repeat(200_000), '100,000 lines'],
      ['- a\n'.repeat(300_000), 'larger than the limit'],
    ].map(([text, message]) => ({ text, message })),
  )('is refused: $message', async ({ text, message }) => {
    await expect(each(text)).rejects.toThrow(message);
  });

  test('is one task without --each, as is a task whose criteria are numbered boxes', async () => {
    expect(await read({ 'TODO.md': '- [ ] One\n- [ ] Two' })).toMatchObject({
      format: null,
      warnings: [expect.stringContaining('--each')],
    });
    const own = await read({ 'a.md': '# Task: Export\n## Acceptance criteria\n- [ ] 1. Quoted\n- [ ] 2. Sorted' });
    expect(own).toMatchObject({ format: null, tasks: [{ mode: 'direct' }] });
  });
});

describe('a plan', () => {
  test('of spec-kit has a step for each open phase, and the criteria of its open stories', async () => {
    const set = await read(
      {
        'specs/3-export/tasks.md':
          '---\ndescription: "Task list"\n---\n# Tasks: Export\n## Format: `[ID] [P?]`\n- [P] means parallel\n## Phase 1: User Story 1\n**Independent Test**: Old\n- [X] T001 [US1] Old\n## Phase 2: User Story 2\n**Independent Test**: Download it\n### Tests\n- [ ] **T002** [P] Test\n### Code\n- [ ] T002b Write\n  - in `a.ts`\n## Validation Checklist\n- [ ] Each task names a file',
        'specs/3-export/spec.md':
          '### User Story 1\n1. **Given** old\n### User Story 2 - Get\n1. **Given** rows, **Then** a file',
        'specs/3-export/plan.md': 'Use streams.',
        'specs/3-export/research.md': 'Notes.',
      },
      'specs/3-export',
    );
    expect(set.tasks).toMatchObject([
      {
        id: '3-export',
        title: 'Export',
        mode: 'checklist',
        steps: [{ title: 'Phase 2: User Story 2', items: ['T002 [P] Test', 'T002b Write'] }],
        acceptance: ['Download it', 'US2: Given rows, Then a file'],
        task: expect.stringContaining('Use streams.'),
      },
    ]);
    expect(set.warnings).toEqual([expect.stringContaining('tasks.md:18: these boxes have no task ids')]);
  });

  test('of Kiro nests by number, and has the criteria that its open boxes cite', async () => {
    const { tasks, warnings } = await read({
      'tasks.md':
        '# Implementation Plan\n- [x] 1. Old\n  - [ ]* 1.1 Test\n- [-] 2. Export\n\n- [x] 2.1 Old\n  - _Requirements: 1.1_\n- [~] 2.2 Quote\n  - _Requirements: 1.2, 2.1-2.2_\n- [ ]\\* 2.3 Fuzz\n- [ ] 3. Checkpoint\n## Task 4: Docs\n- [ ] 4.1 Describe',
      'requirements.md':
        '### Requirement 1\n#### Acceptance Criteria\n1. Old\n2. Quoted\n### Requirement 2\n1. A\n2. B\n3. C',
    });
    expect(tasks[0].steps).toEqual([
      { title: '2. Export', items: ['2.2 Quote', '2.3 Fuzz (optional)'] },
      { title: '3. Checkpoint', items: ['3. Checkpoint'] },
      { title: 'Task 4: Docs', items: ['4.1 Describe'] },
    ]);
    expect([tasks[0].acceptance, warnings]).toEqual([
      ['Requirement 1.2: Quoted', 'Requirement 2.1: A', 'Requirement 2.2: B'],
      [],
    ]);
  });

  test("does not take a bug's present behaviour for a criterion", async () => {
    const { tasks } = await read({
      'tasks.md': '- [ ] 1. Fix\n  - _Requirements: 1.1, 2.1_',
      'bugfix.md': '### Current Behavior (Defect)\n1.1 It crashes\n### Expected Behavior\n2.1 It answers',
    });
    expect(tasks[0].acceptance).toEqual(['Requirement 2.1: It answers']);
  });

  test('that is finished starts nothing', async () => {
    expect(await read({ 'tasks.md': '## Phase 1\n- [x] T001 Old' })).toMatchObject({
      isList: true,
      tasks: [],
      done: 1,
    });
  });
});

describe('Backlog.md', () => {
  const task = (id: string, status: string, after = '', folder = 'tasks') => ({
    [`backlog/${folder}/${id} - Part.md`]: `---\nid: ${id}\ntitle: Part: ${id}\nstatus: ${status}\nassignee: @me\nreporter:\n  - @you\npriority: high\ndependencies: [${after}]\n---\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->\n## Definition of Done\n- [ ] #1 Linted\n`,
  });
  const project = {
    'backlog/config.yml': 'statuses: ["Idea", "Doing", "Live"]\n',
    'backlog/tasks/readme.md': '# Tasks',
    ...task('BACK-1', 'Live'),
    ...task('BACK-2', 'Doing', '', 'completed'),
    ...task('BACK-3', 'Idea', '', 'archive/tasks'),
    ...task('BACK-4', 'idea', 'task-1, back-02, 3, back-005'),
    ...task('BACK-5', 'Doing'),
    ...task('BACK-6', 'Idea', 'draft-5'),
    ...task('BACK-7', 'Idea', 'BACK-6'),
  };

  test("follows the project's statuses and every spelling of an id", async () => {
    const set = await read(project, 'backlog');
    expect(graph(set)).toEqual(['BACK-5', 'BACK-4 BACK-5']);
    expect(set.tasks[0]).toMatchObject({ title: 'Part: BACK-5', acceptance: ['It works'], priority: 1 });
    expect(reasons(set)).toEqual([
      'BACK-6: it waits for draft-5, which is not in the list.',
      'BACK-7: it waits for BACK-6, which is left out.',
    ]);
  });

  test('gives a single file its open dependencies', async () => {
    expect(graph(await read(project, 'backlog/tasks/BACK-4 - Part.md'))).toEqual(['BACK-4 BACK-5']);
  });

  test('refuses a status that the project does not have', async () => {
    await expect(read(task('T-1', 'Dnoe'), 'backlog/tasks')).rejects.toThrow('T-1 - Part.md:4: the status "Dnoe"');
  });
});

describe('JSON', () => {
  const json = (value: unknown) => JSON.stringify(value, null, 2);
  const story = (id: string, priority: unknown, more = {}) => ({ id, title: id, priority, passes: false, ...more });
  const task = (id: unknown, status: string, dependencies: unknown[] = [], more = {}) => ({
    id,
    title: `Part ${id}`,
    status,
    dependencies,
    ...more,
  });

  test('stories are chained by priority, behind what they depend on, with comments and trailing commas', async () => {
    const userStories = [
      story('C', 10),
      story('A', 1, { dependsOn: ['B', 'D'] }),
      story('B', '2'),
      story('D', 0, { passes: true }),
    ];
    const text = `// ours\n${json({ branchName: 'export', userStories }).replace(/\}\n {2}\]/, '},]')}`;
    const set = await read({ 'ralph/prd.json': text, 'ralph/prompt.md': 'Loop.' }, 'ralph');
    expect([graph(set), set.tasks[0].key]).toEqual([['B', 'A B', 'C A'], expect.stringMatching(/^ralph:export:b\b/)]);
  });

  test('a key counts in any spelling', async () => {
    const stories = [
      { ID: 'A', Title: 'A', Passes: true },
      { id: 'B', title: 'B', acceptance_criteria: ['It works'] },
    ];
    expect((await read({ 'prd.json': json({ user_stories: stories }) })).tasks).toMatchObject([
      { id: 'B', acceptance: ['It works'] },
    ]);
    const tasks = [
      { id: 1, title: 'A', Status: 'Done' },
      { id: 2, title: 'B', done: true },
    ];
    expect(await read({ 'tasks.json': json({ tasks }) })).toMatchObject({ tasks: [], done: 2 });
  });

  test("task-master gives the active tag's workable tasks", async () => {
    const subtasks = [task(1, 'done'), task(2, 'pending', [1])];
    const tasks = [
      task(1, 'cancelled'),
      task('2', 'in-progress', [1], { subtasks, testStrategy: '1. A\n2. B' }),
      task(3, 'pending', ['2.1']),
      task(4, 'pending', ['2.2']),
      task(5, 'deferred'),
      task(6, 'pending', [5]),
    ];
    const set = await read(
      {
        'tm/tasks/tasks.json': json({ master: { tasks: [] }, next: { tasks } }),
        'tm/state.json': json({ currentTag: 'next' }),
      },
      'tm',
    );
    expect([graph(set), set.tasks[0].acceptance]).toEqual([
      ['2', '3', '4 2'],
      ['A', 'B'],
    ]);
    expect(reasons(set)).toEqual(['5: its status is "deferred".', '6: it waits for 5, which is left out.']);
  });

  test.each(
    [
      [json({ tasks: [task(1, 'pending'), task(2, 'pending', [9])] }), ':9: 2 comes after 9'],
      [json({ tasks: [task(1, 'pending'), task(1, 'done')] }), ':9: the id 1 is also used at'],
      [json({ tasks: [task(1, 'pending', [1])] }), ':3: the tasks wait for each other'],
      [json({ tasks: [task(1, 'half')] }), ':6: the status "half"'],
      [json({ a: { tasks: [] }, b: { tasks: [] } }), 'the active tag is "master"'],
      [json({ userStories: [story('A', 1, { passes: 'mostly' })] }), ':7: passes: expected true or false'],
      ['{\n"userStories": [\n{ "id": "A" "title": "A" }', ':3: not valid JSON'],
      [json({ name: 'shop' }), 'holds no list of tasks'],
      ['{"id":"a","title":"A"}\n{"id":"b","tit', ':2: not valid JSON'],
    ].map(([text, message]) => ({ text, message })),
  )('is refused: $message', async ({ text, message }) => {
    await expect(read({ 'list.json': text })).rejects.toThrow(message);
  });

  test('beads waits only for what blocks, also through parents and epics', async () => {
    const issue = (id: string, links: Record<string, string> = {}, more = {}) => {
      const dependencies = Object.entries(links).map(([depends_on_id, type]) => ({ depends_on_id, type }));
      return JSON.stringify({ id, title: id, dependencies, ...more });
    };
    const lines = [
      '{"_type":"memory","key":"k"}',
      issue('old', {}, { updated_at: '2025-01-01T00:00:00Z' }),
      issue('old', {}, { updated_at: '2025-02-01T00:00:00Z', status: 'closed' }),
      issue('a', { old: 'blocks', late: 'related' }, { status: 'in_progress', priority: 0 }),
      issue('epic', { a: 'blocks', part: 'blocks' }, { issue_type: 'epic' }),
      issue('part', { epic: 'parent-child' }),
      issue('next', { epic: 'blocks' }),
      issue('late', {}, { defer_until: '2999-01-01' }),
      issue('else', { a: 'conditional-blocks' }),
      `// ${issue('dropped', {})}`,
      '# From another project',
      issue('far', { 'external:x': 'blocks' }),
    ];
    const set = await read({ '.beads/issues.jsonl': lines.join('\r\n') }, '.beads');
    expect([graph(set), set.tasks[0].priority]).toEqual([['a', 'part a', 'next part'], 2]);
    expect(set.leftOut.map(({ id }) => id)).toEqual(['late', 'else', 'far']);
  });
});
