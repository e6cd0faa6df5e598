import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../core/model/refusal.ts';
import { parseTaskFile } from './task-file.ts';

const PROMPT = `# Task: INV-012 - Export to CSV

## Review Level: 2 (Plan and Code)

## Dependencies

- **Task:** INV-003 (totals must exist, unlike in INV-099)
- INV-004 / INV-005: the storage work
- The staging database, from INV-098

## File Scope

> Add to this as needed.

- \`src/export.js\` (new) beside \`src/other.js\`
- Tests:
  - \`test/a.js\`, \`test/b.js\`
- docs/**/*.md
- None of the build files

## Steps

### Step 0: Look around

- [ ] Read \`src/*.js\`, and
      take notes
- A remark

\`\`\`markdown
### Step 9: An example
- [ ] Not a box
\`\`\`

### Step 1: Write it

- [x] Write the header
  - [ ] With a test

#### Details

1. [ ] Write the rows

## Completion Criteria

- [ ] AC-1: All rows are exported
- [ ] Tests pass:
  - on Linux
  - on macOS
`;

const READING = {
  id: 'INV-012',
  title: 'Export to CSV',
  mode: 'checklist',
  reviewLevel: 2,
  after: ['INV-003', 'INV-004', 'INV-005'],
  scope: ['src/export.js', 'test/a.js', 'test/b.js', 'docs/**/*.md'],
  acceptance: ['All rows are exported', 'Tests pass: on Linux; on macOS'],
  steps: [
    { title: 'Look around', items: ['Read `src/*.js`, and take notes'] },
    { title: 'Write it', items: ['Write the header', 'With a test', 'Write the rows'] },
  ],
  warnings: [],
};

const read = (text: string) => parseTaskFile('tasks/note.md', text);

describe('a PROMPT.md', () => {
  test('is read whole', () => {
    expect(read(PROMPT)).toMatchObject({ ...READING, task: PROMPT.trim() });
  });

  test('reads the same however it is typed', () => {
    const words = /Task:|Step(?= \d)|Review Level|Dependencies|File Scope|Completion Criteria|INV-\d+|\[x\]/g;
    const typing = fc.record({
      bullet: fc.constantFrom('-', '*', '+', '•', '–'),
      dash: fc.constantFrom(' - ', ' — ', '—', ' – ', ' -- ', ': '),
      stepMark: fc.constantFrom(': ', ' - ', ' — ', '. '),
      letters: fc.constantFrom(
        String,
        (word: string) => word.toLowerCase(),
        (word: string) => word.toUpperCase(),
      ),
      lineEnd: fc.constantFrom('', ' ', '\t'),
      space: fc.constantFrom(' ', '\u00a0', '  '),
    });
    fc.assert(
      fc.property(typing, ({ bullet, dash, stepMark, letters, lineEnd, space }) => {
        const text = PROMPT.replace(' - Export', `${dash}Export`)
          .replace(/(?<=Step \d): /g, stepMark)
          .replace(/^( *)- /gm, `$1${bullet} `)
          .replace(/(?<=^#+) /gm, space)
          .replace(words, (word) => letters(word))
          .replaceAll('\n', `${lineEnd}\n`);
        expect(read(text)).toMatchObject(READING);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test.each(['**None**', '- None (yet)', 'None.'])('has no dependencies below %s', (opening) => {
    expect(read(`# AB-2: Name\n## Dependencies\n\n${opening}\n\n- AB-1 is related`).after).toEqual([]);
  });
});

describe('plain Markdown', () => {
  test('gives a title and criteria, and takes no package for a task', () => {
    const text =
      'Add *login*\n===\n\n**Acceptance criteria:**\n1. It works\n\n## Step 1: Think\n\n## Dependencies\n- react-19';
    expect(read(text)).toMatchObject({
      id: 'note',
      title: 'Add login',
      mode: 'direct',
      acceptance: ['It works'],
      after: [],
    });
  });

  test('takes request fields and run settings from front matter', () => {
    const task = read(
      '\n---\nid: 7\nMode: Planned\ndepends_on: 6\npriority: High\nverify: make\nfix-attempts: 1\nsettings: { protect: a }\n---\n# Title\n',
    );
    expect(task).toMatchObject({ id: '7', mode: 'planned', after: ['6'], priority: 1, task: '# Title', warnings: [] });
    expect(task.settings).toEqual({ verify: ['make'], fixAttempts: 1, protect: ['a'] });
  });

  test("leaves out other tools' bookkeeping, and gives any other key to the agents", () => {
    const task = read('---\ntags: [a]\ndate: 2027-01-02\nx-model: m\nreviewers: []\nclient: Acme\n---\n# Title');
    expect(task.task).toBe('# Title\n\n```yaml\nclient: Acme\n```');
    expect(task.warnings).toEqual([expect.stringContaining(':6: "client"')]);
  });

  test('takes criteria that are not in a list', () => {
    expect(read('# T\n## Acceptance criteria\nIt adds\nup.\n\nIt rounds.').acceptance).toEqual([
      'It adds up.',
      'It rounds.',
    ]);
    expect(read('# T\n## Acceptance criteria\n_No response_').acceptance).toEqual([]);
  });

  test.each([
    'test: cover the totals',
    '# T\n\n---\n\nScope: the cart',
    '# T\n\n```yaml\n---\nverify: make\n---\n```',
    '# Verify\n\nThe totals.\n\n### Checks\n\nBy eye.',
  ])('takes %j for prose', (text) => {
    expect(read(text).task).toBe(text);
  });

  test('without a title is named by its first line', () => {
    const task = read('Add login.\n\n### Step 1: Form\n- [ ] Draw it');
    expect(task).toMatchObject({ title: 'Add login.', steps: [{ title: 'Form', items: ['Draw it'] }] });
  });

  test('may open with a rule', () => {
    expect(read('---\n\n# Title\n\n---\nText').title).toBe('Title');
  });
});

test.each([
  [' \n', ':1: the file holds no task'],
  ['---\ntitle: a\nmode: plan\n---\nText', ':3: mode: expected one of'],
  ['---\nsettings:\n  reveiw: {}\n---\nText', ':3: unknown key "settings.reveiw"'],
  ['---\nmode: checklist\n---\nText', 'a checklist needs steps'],
  ['---\nid: a\n---\n# T\n## Review Level: high', ':5: give a review level'],
  ['# T\n## Review Level: 1\n## Review Level: 2', ':3: this is a second, different review level'],
  ['---\nsetings: { verify: make }\n---\nText', ':2: unknown key "setings". Did you mean "settings"?'],
  ['---\nbatch: tonight\n---\nText', 'Name the batch with --batch'],
  ['---\nbsae: main\n---\nText', 'Did you mean "base"?'],
  ['---\ncheck_command: make\n---\nText', 'Did you mean "verify"?'],
  ['---\nbudget.usd: 5\n---\nText', 'Write it as "budget: { usd: … }"'],
  ['---\nquorum: 2\n---\nText', 'Write it as "review: { quorum: … }"'],
  ['---\nsandbox: required\n---\nText', 'It is a machine setting'],
  ['---\nid: a\nBudget: 5\n---\nText', ':3: budget: expected a set of keys'],
  ['---\npriority: soon\n---\nText', ':2: priority: expected a whole number, or a word'],
  ['---\nverify: a\nverify: b\n---\nText', ':3: not valid YAML'],
  ['---\nverify: a\nVerify: b\n---\nText', ':3: "Verify" and "verify" are the same key'],
  ['---\nverify: a\nsettings: { verify: b }\n---\nText', ':2: "verify" is also under "settings"'],
  ['---\nreviewLevel: 2\n---\nText', '"reviewLevel" holds only for a checklist'],
  ['---\nverify: make\n\n# Never closed', ':2: "verify" would be read as prose'],
  ['---\nverify:make\n---\n# T', ':2: "verify" would be read as prose'],
  ['# T\n\n---\ntags: [a]\nafter: b\n---', ':5: "after" would be read as prose'],
  ['+++\nverify = "make"\n+++\n# T', ':2: "verify" would be read as prose'],
  ['—\nsetings:\n  verify: make\n—\n# T', ':2: "setings" would be read as prose'],
  ['verify: make\n\n# T', ':1: "verify" would be read as prose'],
  ['# T\n## Verify\n`make`', ':2: nothing under "Verify" would be run'],
  ['# T\n### Step 1: A\n- [ ] a\n### Step two: B\n- [ ] b', ':4: "Step two: B" has boxes that would not be tracked'],
])('%j is refused', (text, message) => {
  expect(() => read(text)).toThrow(`tasks/note.md`);
  expect(() => read(text)).toThrow(message);
});

test('any mixture of lines is read or refused, and no box is made up', () => {
  const lines = fc.array(fc.constantFrom(...PROMPT.split('\n'), '---', 'id: [', '> - [ ] quoted', '- [ ]', '<!--'), {
    size: 'medium',
  });
  fc.assert(
    fc.property(lines, (mixture) => {
      try {
        const boxes = read(mixture.join('\n')).steps.flatMap(({ items }) => items);
        expect(boxes.length).toBeLessThanOrEqual(mixture.filter((line) => /^[^>]*\[.\]/.test(line)).length);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('empty front matter is no part of the task', () => {
  expect(parseTaskFile('a.md', '---\n---\nRound the totals.').title).toBe('Round the totals.');
});
