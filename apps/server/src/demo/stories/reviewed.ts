// Runs that review brings to ready by itself.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source code of the sample
import { type Story, testFile } from '../story.ts';

export const reworked: Story = {
  request: {
    title: 'Quote fields in the CSV export',
    task: 'A customer called "Nuts, Bolts & Co" breaks the CSV export into four columns.\n\nQuote fields as RFC 4180 describes, and leave plain fields as they are.',
    acceptance: ['A field with a comma, a quote or a line break is quoted', 'Plain fields are unchanged'],
  },
  drafts: [
    {
      turns: [
        { read: 'src/csv.js' },
        'Rows are joined with commas and nothing is escaped. I will pass each field through one helper.',
        {
          edit: 'src/csv.js',
          was: 'export function toCsv',
          now: 'function field(text) {\n  return text.includes(\',\') ? `"${text}"` : text;\n}\n\nexport function toCsv',
        },
        { edit: 'src/csv.js', was: "row.join(',')", now: "row.map(field).join(',')" },
        {
          edit: 'test/csv.test.js',
          now: testFile(
            'csv',
            'toCsv',
            `
const rowFor = (customer) => toCsv([{ number: '7', customer, taxRate: 0, lines: [] }]).replace(/^.*\\n/, '');

test('a comma is quoted', () => assert.equal(rowFor('Nuts, Bolts & Co'), '7,"Nuts, Bolts & Co",0.00'));
`,
          ),
        },
        { test: 'test/csv.test.js' },
      ],
      summary: 'Fields that hold a comma are now quoted.',
      objection: {
        lens: 'spec',
        summary: 'Commas are handled, but the task also names quotes and line breaks.',
        findings: [
          {
            severity: 'important',
            text: 'Only commas trigger quoting, and quotes inside a field are not doubled. `The "Best" Bakery, Ltd` yields a row that no CSV reader parses back.',
            file: 'src/csv.js',
            at: "text.includes(',')",
            criterion: 'AC-1',
            remedy: 'Quote on a comma, a quote or a line break, and double each quote.',
            reproduce: {
              command: 'node quotes.mjs',
              files: {
                'quotes.mjs': `import assert from 'node:assert/strict';
import { toCsv } from './src/csv.js';

const csv = toCsv([{ number: '7', customer: 'The "Best" Bakery, Ltd', taxRate: 0, lines: [] }]);
assert.equal(csv.split('\\n')[1], '7,"The ""Best"" Bakery, Ltd",0.00');
`,
              },
            },
          },
        ],
      },
    },
    {
      turns: [
        'The reviewer is right: I covered only the case in the report.',
        {
          edit: 'src/csv.js',
          was: 'text.includes(\',\') ? `"${text}"` : text',
          now: '/[",\\r\\n]/.test(text) ? `"${text.replaceAll(\'"\', \'""\')}"` : text',
        },
        {
          edit: 'test/csv.test.js',
          now: `
test('a quote is doubled', () => assert.equal(rowFor('The "Best" Bakery'), '7,"The ""Best"" Bakery",0.00'));

test('a line break is quoted', () => assert.equal(rowFor('Acme\\nAccounts'), '7,"Acme\\nAccounts",0.00'));
`,
        },
        { test: 'test/csv.test.js' },
      ],
      summary: 'Quotes and line breaks are quoted too, with a test for each.',
      replies: [{ action: 'fixed', note: 'All three characters trigger quoting, and quotes are doubled.' }],
    },
  ],
  approval: 'Quoting follows RFC 4180, each case has a test, and plain rows are byte for byte the same.',
};

export const fixed: Story = {
  request: {
    title: 'Move due dates off weekends',
    task: 'An invoice that would fall due on a Saturday or Sunday should fall due on the Monday after.',
    acceptance: ['Saturday and Sunday both move to Monday', 'Weekdays stay as they are'],
  },
  drafts: [
    {
      turns: [
        { read: 'src/dates.js' },
        'A table from weekday to delay keeps this free of branches.',
        {
          edit: 'src/dates.js',
          was: 'const DAY_MS = 86_400_000;',
          now: 'const DAY_MS = 86_400_000;\nconst DAYS_TO_MONDAY = { 6: 2, 7: 1 };',
        },
        {
          edit: 'src/dates.js',
          was: '  return addDays(issuedOn, termDays);',
          now: '  const due = addDays(issuedOn, termDays);\n  return addDays(due, DAYS_TO_MONDAY[new Date(due).getUTCDay()] ?? 0);',
        },
        {
          edit: 'test/dates.test.js',
          now: testFile(
            'dates',
            'dueDate',
            `
test('Saturday moves to Monday', () => assert.equal(dueDate('2026-03-02', 5), '2026-03-09'));

test('Sunday moves to Monday', () => assert.equal(dueDate('2026-03-02', 6), '2026-03-09'));
`,
          ),
        },
      ],
      summary: 'Due dates on a weekend move to the Monday after.',
    },
    {
      turns: [
        'The Sunday test got 2026-03-08. getUTCDay() counts Sunday as 0, and I wrote 7.',
        { edit: 'src/dates.js', was: '{ 6: 2, 7: 1 }', now: '{ 0: 1, 6: 2 }' },
        { test: 'test/dates.test.js' },
      ],
      summary: 'Sunday is day 0, not 7.',
    },
  ],
  approval: 'Both weekend days are tested, and the arithmetic stays in UTC.',
};

export const escalated: Story = {
  request: {
    title: 'Read amounts as people type them',
    task: 'Typing "1,250.00" into the amount field stores NaN.\n\nAccept thousands separators, and refuse anything that is not an amount.',
    acceptance: ['"1,250.00" is read as 125000 cents', 'Text that is no amount throws a RangeError'],
  },
  drafts: [
    {
      turns: [
        { read: 'src/money.js' },
        'Number() stops at the comma, so I will strip commas first.',
        {
          edit: 'src/money.js',
          was: '  return Math.round(Number(text) * 100);',
          now: "  const amount = Number(text.replaceAll(',', ''));\n  if (Number.isNaN(amount)) throw new RangeError(`Not an amount: ${text}`);\n  return Math.round(amount * 100);",
        },
        {
          edit: 'test/money.test.js',
          now: testFile(
            'money',
            'parseAmount',
            `
test('thousands may be separated', () => assert.equal(parseAmount('1,250.00'), 125000));

test('words are refused', () => assert.throws(() => parseAmount('twelve'), RangeError));
`,
          ),
        },
        { test: 'test/money.test.js' },
      ],
      summary: 'Commas are stripped, and NaN is refused.',
      objection: {
        lens: 'spec',
        summary: 'Several things that are no amount still get through.',
        findings: [
          {
            severity: 'important',
            text: 'Number("") is 0, so an empty field becomes a free invoice in place of an error.',
            file: 'src/money.js',
            at: 'Number.isNaN',
            criterion: 'AC-2',
            remedy: 'Check the form of the text before converting it.',
          },
        ],
      },
    },
    {
      turns: [
        'I will refuse the empty string as well.',
        { edit: 'src/money.js', was: 'if (Number.isNaN(amount))', now: "if (text === '' || Number.isNaN(amount))" },
      ],
      summary: 'An empty amount is refused.',
      replies: [{ action: 'fixed', note: 'The empty string now throws.' }],
      objection: {
        lens: 'spec',
        summary: 'The example is patched, but not the kind of fault.',
        findings: [
          {
            severity: 'critical',
            text: '"12,50", as half of Europe types it, is read as 1250.00: a hundred times too much. "0x10" and "1e3" pass as well.',
            file: 'src/money.js',
            at: "replaceAll(',', '')",
            criterion: 'AC-2',
            remedy: 'Accept commas only between groups of three digits.',
          },
        ],
      },
    },
    {
      turns: [
        { read: 'src/money.js' },
        'Both findings have one cause: Number() decides what an amount is. A pattern should, and then no float is needed either.',
        {
          edit: 'src/money.js',
          was: "  const amount = Number(text.replaceAll(',', ''));\n  if (text === '' || Number.isNaN(amount)) throw new RangeError(`Not an amount: ${text}`);\n  return Math.round(amount * 100);",
          now: "  const match = /^(\\d{1,3}(?:,\\d{3})+|\\d+)(?:\\.(\\d{1,2}))?$/.exec(text.trim());\n  if (!match) throw new RangeError(`Not an amount: ${text}`);\n  const [, whole, fraction = ''] = match;\n  return Number(whole.replaceAll(',', '') + fraction.padEnd(2, '0'));",
        },
        {
          edit: 'test/money.test.js',
          now: `
for (const text of ['', ' ', '12,50', '0x10', '1e3', '1.005']) {
  test(\`"\${text}" is refused\`, () => assert.throws(() => parseAmount(text), RangeError));
}
`,
        },
        { test: 'test/money.test.js' },
      ],
      summary: 'Amounts are matched by a strict pattern and converted without floating point.',
      replies: [
        { action: 'fixed', note: 'Commas count only between groups of three digits; six refusals are tested.' },
      ],
    },
  ],
  approval: 'The pattern admits exactly the forms asked for, and every earlier example is now a test.',
};
