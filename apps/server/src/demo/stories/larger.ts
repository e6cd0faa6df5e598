// Runs that are worked in parts.
import { type Story, testFile } from '../story.ts';

export const planned: Story = {
  request: {
    title: 'Issue credit notes',
    task: 'Let us correct a sent invoice with a credit note, and show what a customer still owes after it.',
    acceptance: ['A credit note cannot exceed its invoice', 'The balance takes credit notes and payments into account'],
    mode: 'planned',
    settings: { plan: { approval: 'required' } },
  },
  planning: {
    spec: `A sent invoice never changes. A **credit note** names the invoice that it corrects, and an amount in cents.

- \`creditNote(invoice, cents)\` refuses an amount above the invoice's total.
- \`balance(invoice, notes, paidCents)\` is the total, less that invoice's credit notes and what was paid.

Refunds and the numbering of credit notes are out of scope.`,
    overview:
      'Two small modules, each written test first, then a page of documentation. Nothing that exists is edited.',
    tasks: [
      {
        id: 'T-1',
        title: 'Create credit notes',
        description: "Add `creditNote`, which refuses more than the invoice's total.",
        files: ['src/credit-note.js', 'test/credit-note.test.js'],
        dependsOn: [],
        acceptance: ['AC-1'],
        complexity: 'low',
        tdd: true,
      },
      {
        id: 'T-2',
        title: 'Work out the balance',
        description: "Add `balance`, which counts only this invoice's credit notes.",
        files: ['src/balance.js', 'test/balance.test.js'],
        dependsOn: ['T-1'],
        acceptance: ['AC-2'],
        complexity: 'medium',
        tdd: true,
      },
      {
        id: 'T-3',
        title: 'Document both',
        description: 'Explain when to issue a credit note.',
        files: ['docs/credit-notes.md'],
        dependsOn: ['T-1', 'T-2'],
        acceptance: [],
        complexity: 'low',
        tdd: false,
      },
    ],
  },
  drafts: [
    {
      task: 'T-1',
      turns: [
        { read: 'src/invoice.js' },
        {
          edit: 'test/credit-note.test.js',
          now: testFile(
            'credit-note',
            'creditNote',
            `
const invoice = { number: '7', taxRate: 0, lines: [{ quantity: 1, unitCents: 900 }] };

test('it names its invoice', () => assert.deepEqual(creditNote(invoice, 900), { corrects: '7', cents: 900 }));

test('it cannot exceed the invoice', () => assert.throws(() => creditNote(invoice, 901), RangeError));
`,
          ),
        },
      ],
      summary: 'Two tests, which fail as the module does not exist yet.',
    },
    {
      task: 'T-1',
      turns: [
        { read: 'test/credit-note.test.js' },
        {
          edit: 'src/credit-note.js',
          now: `import { total } from './invoice.js';

export function creditNote(invoice, cents) {
  if (cents > total(invoice)) throw new RangeError(\`More than invoice \${invoice.number} is worth\`);
  return { corrects: invoice.number, cents };
}
`,
        },
        { test: 'test/credit-note.test.js' },
      ],
      summary: 'Added creditNote.',
    },
    {
      task: 'T-2',
      turns: [
        {
          edit: 'test/balance.test.js',
          now: testFile(
            'balance',
            'balance',
            `
test("payments and the invoice's own notes are taken off", () => {
  const invoice = { number: '7', taxRate: 0, lines: [{ quantity: 1, unitCents: 900 }] };
  const notes = ['7', '8'].map((corrects) => ({ corrects, cents: 100 }));
  assert.equal(balance(invoice, notes, 300), 500);
});
`,
          ),
        },
      ],
      summary: "A test with a payment, a credit note, and another invoice's note.",
    },
    {
      task: 'T-2',
      turns: [
        { read: 'test/balance.test.js' },
        {
          edit: 'src/balance.js',
          now: `import { total } from './invoice.js';

export function balance(invoice, notes, paidCents) {
  const own = notes.filter((note) => note.corrects === invoice.number);
  return own.reduce((owed, note) => owed - note.cents, total(invoice) - paidCents);
}
`,
        },
        { test: 'test/balance.test.js' },
      ],
      summary: 'Added balance.',
    },
    {
      task: 'T-3',
      turns: [
        {
          edit: 'docs/credit-notes.md',
          now: '# Credit notes\n\nNever edit a sent invoice. Correct it with `creditNote`, and ask `balance` what is still owed.\n',
        },
      ],
      summary: 'Documented credit notes.',
    },
  ],
  approval: 'It is small, tested, and stays within what was asked.',
};

export const checklist: Story = {
  request: {
    title: 'Number invoices by year',
    task: 'Invoice numbers should read `2026-0001`, and start again each year.',
    acceptance: ['The first invoice of a year ends in 0001'],
    mode: 'checklist',
    reviewLevel: 2,
    steps: [
      { title: 'Numbering', items: ['Write nextNumber', 'Test the turn of the year'] },
      { title: 'Documentation', items: ['Describe the format', 'Say what happens after 9999'] },
    ],
  },
  turnMs: 4000,
  drafts: [
    {
      task: '1',
      turns: [
        { read: 'README.md' },
        {
          edit: 'src/numbering.js',
          now: `export function nextNumber(previous, year) {
  const [lastYear, count] = previous.split('-').map(Number);
  return \`\${year}-\${String(lastYear === year ? count + 1 : 1).padStart(4, '0')}\`;
}
`,
        },
        {
          edit: 'test/numbering.test.js',
          now: testFile(
            'numbering',
            'nextNumber',
            `
test('numbers count up', () => assert.equal(nextNumber('2026-0041', 2026), '2026-0042'));

test('a new year starts again', () => assert.equal(nextNumber('2026-0041', 2027), '2027-0001'));
`,
          ),
        },
        { test: 'test/numbering.test.js' },
      ],
      summary: 'Added nextNumber and its tests.',
    },
    {
      task: '2',
      turns: [
        { read: 'src/numbering.js' },
        {
          edit: 'docs/numbering.md',
          now: '# Invoice numbers\n\nThe year, a dash, and a count of at least four digits: `2026-0001`.\n',
        },
        {
          edit: 'docs/numbering.md',
          now: '\nAfter `2026-9999` comes `2026-10000`, so sort by the count and not as text.\n',
        },
      ],
      summary: 'Documented the format.',
    },
  ],
  approval: 'Each ticked box is backed by the diff.',
};
