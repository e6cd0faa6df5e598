// Runs that meet something other than a reviewer: a question, an outage, a budget.
import { EXPERT } from '../agents.ts';
import { type Story, testFile } from '../story.ts';

export const blocked: Story = {
  request: {
    title: 'Charge interest on overdue invoices',
    task: 'Add `lateFee(cents, daysOverdue)`, at the rate in our terms of business.',
    acceptance: ['An invoice that is not overdue has no fee'],
  },
  question:
    'What is the rate? The terms of business are not in the repository, and I will not guess a figure that goes on a bill. May I take it as a parameter?',
  drafts: [
    {
      turns: [
        'Thank you. As a script I cannot read your answer, so the rate becomes a parameter.',
        {
          edit: 'src/late-fee.js',
          now: 'export function lateFee(cents, daysOverdue, yearlyRate) {\n  return Math.round((cents * yearlyRate * Math.max(0, daysOverdue)) / 365);\n}\n',
        },
        {
          edit: 'test/late-fee.test.js',
          now: testFile(
            'late-fee',
            'lateFee',
            `
test('interest accrues by the day', () => assert.equal(lateFee(100_000, 73, 0.1), 2000));

test('paying early costs nothing', () => assert.equal(lateFee(100_000, -3, 0.1), 0));
`,
          ),
        },
        { test: 'test/late-fee.test.js' },
      ],
      summary: 'Added simple daily interest, with the yearly rate as a parameter.',
    },
  ],
  approval: 'The fee is zero until the due date, and is rounded once.',
};

export const fellBack: Story = {
  request: {
    title: 'Validate IBANs before saving them',
    task: 'Add `isValidIban(text)`, so that a mistyped account number is caught before a refund is sent to it.',
    acceptance: ['The check digits are verified', 'Spaces and lower case are accepted'],
    settings: { tier: 'complex' },
  },
  outOfQuota: EXPERT,
  drafts: [
    {
      turns: [
        { read: 'README.md' },
        'The check is: move the first four characters to the end, read letters as 10 to 35, and take the remainder by 97.',
        {
          edit: 'src/iban.js',
          now: `export function isValidIban(text) {
  const iban = text.replaceAll(' ', '').toUpperCase();
  if (!/^[A-Z]{2}\\d{2}[A-Z\\d]{11,30}$/.test(iban)) return false;
  const digits = [...iban.slice(4), ...iban.slice(0, 4)].map((character) => Number.parseInt(character, 36));
  return BigInt(digits.join('')) % 97n === 1n;
}
`,
        },
        {
          edit: 'test/iban.test.js',
          now: testFile(
            'iban',
            'isValidIban',
            `
test('a valid number passes however it is typed', () => assert.ok(isValidIban('gb82 west 1234 5698 7654 32')));

test('two swapped digits are caught', () => assert.ok(!isValidIban('GB82WEST12345698765423')));
`,
          ),
        },
        { test: 'test/iban.test.js' },
      ],
      summary: 'Added isValidIban, with the mod-97 check.',
    },
  ],
  approval: 'The remainder is taken on a BigInt, so long numbers lose no digits.',
};

export const overBudget: Story = {
  request: {
    title: 'Add an ageing report',
    task: 'Sum what is unpaid into the usual buckets: current, 1-30, 31-60 and over 60 days overdue.',
    acceptance: ['Every unpaid invoice is in exactly one bucket'],
    settings: { budget: { usd: 0.3 } },
  },
  drafts: [
    {
      turns: [
        { read: 'src/invoice.js' },
        { read: 'src/dates.js' },
        { read: 'src/payments.js' },
        { read: 'test/invoices.test.js' },
        'I will start with the buckets, as a table of upper limits.',
        {
          edit: 'src/ageing.js',
          now: "const BUCKETS = [\n  ['current', 0],\n  ['1-30', 30],\n  ['31-60', 60],\n  ['over 60', Infinity],\n];\n",
        },
        { read: 'src/money.js' },
        {
          edit: 'src/ageing.js',
          now: '\nconst bucketFor = (daysOverdue) => BUCKETS.find(([, limit]) => daysOverdue <= limit)[0];\n',
        },
        'Now the report itself.',
        { read: 'src/csv.js' },
        {
          edit: 'src/ageing.js',
          now: `
export function ageing(debts) {
  const report = Object.fromEntries(BUCKETS.map(([name]) => [name, 0]));
  for (const { cents, daysOverdue } of debts) report[bucketFor(daysOverdue)] += cents;
  return report;
}
`,
        },
        {
          edit: 'test/ageing.test.js',
          now: testFile(
            'ageing',
            'ageing',
            `
test('each edge falls into one bucket', () => {
  const debts = [0, 1, 30, 31, 60, 61].map((daysOverdue) => ({ cents: 100, daysOverdue }));
  assert.deepEqual(ageing(debts), { current: 100, '1-30': 200, '31-60': 200, 'over 60': 100 });
});
`,
          ),
        },
      ],
      summary: 'Added the ageing report, tested at the edge of each bucket.',
    },
  ],
  approval: 'The buckets leave no gap and do not overlap.',
};
