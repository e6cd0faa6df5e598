// Runs that use up their rounds of review.
import { type Story, testFile } from '../story.ts';

export const adjudicated: Story = {
  request: {
    title: 'Round tax on each line',
    task: 'Our accounting system rounds tax per line and we round it per invoice, so totals differ by a cent.\n\nRound per line. Change nothing else.',
    acceptance: ['Tax is the sum of the rounded tax of each line'],
    settings: { review: { rounds: 2, escalate: false } },
  },
  drafts: [
    {
      turns: [
        { read: 'src/invoice.js' },
        'The rounding has to move inside the sum.',
        {
          edit: 'src/invoice.js',
          was: '  return Math.round(subtotal(invoice) * invoice.taxRate);',
          now: '  return invoice.lines.reduce((sum, line) => sum + Math.round(lineTotal(line) * invoice.taxRate), 0);',
        },
        { test: 'test/invoices.test.js' },
      ],
      summary: 'Tax is rounded on each line, then summed.',
      objection: {
        lens: 'quality',
        summary: 'The change is right, but nothing would notice if it were undone.',
        findings: [
          {
            severity: 'important',
            text: 'The only test has one line, where both ways of rounding agree.',
            file: 'src/invoice.js',
            at: 'Math.round(lineTotal',
            remedy: 'Test an invoice on which they differ.',
          },
        ],
      },
    },
    {
      turns: [
        'Three lines of 33 cents at 20% give 21 cents per line, and 20 per invoice.',
        {
          edit: 'test/tax.test.js',
          now: testFile(
            'invoice',
            'tax',
            `
test('tax is rounded on each line', () => {
  const line = { quantity: 1, unitCents: 33 };
  assert.equal(tax({ taxRate: 0.2, lines: [line, line, line] }), 21);
});
`,
          ),
        },
        { test: 'test/tax.test.js' },
      ],
      summary: 'Added a test on which the two ways of rounding differ.',
      lessons: [{ text: 'The invoice in test/invoices.test.js has one line, so it cannot show a fault in rounding.' }],
      replies: [{ action: 'fixed', note: 'test/tax.test.js fails under the old rounding.' }],
      objection: {
        lens: 'quality',
        summary: 'The test is good. I would still not do money with Math.round.',
        findings: [
          {
            severity: 'important',
            text: 'Math.round rounds halves up, which biases large batches. The module should move to a decimal library with half-even rounding.',
            file: 'src/invoice.js',
            at: 'Math.round(lineTotal',
            remedy: 'Adopt a decimal type throughout.',
          },
        ],
      },
      ruling: {
        verdict: 'cleared',
        reasons:
          'The open finding is about a rounding mode that the base already used, and the task says to change nothing else. The one criterion is met and tested. A decimal type would be a task of its own.',
      },
    },
  ],
  approval: 'Rounding moved into the sum, and nothing else changed.',
};

export const waived: Story = {
  request: {
    title: 'Print a reference for bank transfers',
    task: 'Add `transferReference(number)`, which gives INV and the digits of the invoice number.',
    acceptance: ['The reference of invoice 2026-0041 is INV20260041'],
    settings: { review: { rounds: 1, adjudicate: false } },
  },
  drafts: [
    {
      turns: [
        { read: 'src/payments.js' },
        {
          edit: 'src/reference.js',
          now: "export const transferReference = (number) => 'INV' + number.replace(/\\D/g, '');\n",
        },
        {
          edit: 'test/reference.test.js',
          now: testFile(
            'reference',
            'transferReference',
            `
test('only the digits are kept', () => assert.equal(transferReference('2026-0041'), 'INV20260041'));
`,
          ),
        },
        { test: 'test/reference.test.js' },
      ],
      summary: 'Added transferReference, with a test.',
      objection: {
        lens: 'spec',
        summary: 'The format is as asked, but a typing error in it would go unnoticed.',
        findings: [
          {
            severity: 'important',
            text: 'The reference has no check digit, so a mistyped one pays another invoice.',
            file: 'src/reference.js',
            at: "'INV'",
            remedy: 'End it with a check digit.',
          },
        ],
      },
    },
  ],
  waiver: 'Our bank matches on exactly this format, so it cannot change.',
  approval: 'It is one line, and its test is the example from the task.',
};

export const atTheCeiling: Story = {
  request: {
    title: 'Count each payment webhook once',
    task: 'The payment provider sometimes delivers a webhook twice, and the customer is then credited twice.\n\nMake `recordPayment` idempotent. Accounts are stored as JSON between calls.',
    acceptance: ['A repeated event changes nothing', 'Two distinct payments of the same amount both count'],
  },
  drafts: [
    {
      turns: [
        { read: 'src/payments.js' },
        'Nothing remembers earlier events. I will keep the last one, and skip a repeat of it.',
        {
          edit: 'src/payments.js',
          was: '  account.paidCents += event.cents;',
          now: '  if (account.lastEventId === event.id) return account;\n  account.lastEventId = event.id;\n  account.paidCents += event.cents;',
        },
        {
          edit: 'test/payments.test.js',
          now: testFile(
            'payments',
            'recordPayment',
            `
const paid = (...ids) => ids.map((id) => ({ id, cents: 500 })).reduce(recordPayment, { paidCents: 0 }).paidCents;

test('a repeat changes nothing', () => assert.equal(paid('a', 'a'), 500));

test('equal amounts both count', () => assert.equal(paid('a', 'b'), 1000));
`,
          ),
        },
        { test: 'test/payments.test.js' },
      ],
      summary: 'A repeat of the last event is skipped.',
      objection: {
        lens: 'spec',
        summary: 'This holds only while a repeat arrives straight after the original.',
        findings: [
          {
            severity: 'critical',
            text: 'Only the latest id is kept. Deliveries in the order a, b, a credit the first payment twice.',
            file: 'src/payments.js',
            at: 'lastEventId === event.id',
            criterion: 'AC-1',
            remedy: 'Remember every id that has been applied.',
          },
        ],
      },
    },
    {
      turns: [
        'I will keep every id in a set.',
        {
          edit: 'src/payments.js',
          was: '  if (account.lastEventId === event.id) return account;\n  account.lastEventId = event.id;',
          now: '  account.seen ??= new Set();\n  if (account.seen.has(event.id)) return account;\n  account.seen.add(event.id);',
        },
        {
          edit: 'test/payments.test.js',
          now: "\ntest('a late repeat changes nothing', () => assert.equal(paid('a', 'b', 'a'), 1000));\n",
        },
        { test: 'test/payments.test.js' },
      ],
      summary: 'Every applied event id is remembered.',
      replies: [{ action: 'fixed', note: 'Ids are kept in a Set, and a, b, a is tested.' }],
      objection: {
        lens: 'spec',
        summary: 'Order no longer matters, but the record does not survive storage.',
        findings: [
          {
            severity: 'critical',
            text: 'Accounts are stored as JSON, where a Set becomes `{}`. The next webhook throws "account.seen.has is not a function".',
            file: 'src/payments.js',
            at: 'new Set()',
            criterion: 'AC-1',
            remedy: 'Use an array, and test across JSON.stringify.',
          },
        ],
      },
    },
    {
      turns: [
        { read: 'src/payments.js' },
        'An array survives JSON. I will cap it, so that an account cannot grow without bound.',
        {
          edit: 'src/payments.js',
          was: '  account.seen ??= new Set();\n  if (account.seen.has(event.id)) return account;\n  account.seen.add(event.id);',
          now: '  const seen = account.seen ?? [];\n  if (seen.includes(event.id)) return account;\n  account.seen = [...seen, event.id].slice(-20);',
        },
        {
          edit: 'test/payments.test.js',
          now: `
test('a repeat is known after storage', () => {
  const event = { id: 'a', cents: 500 };
  const stored = JSON.parse(JSON.stringify(recordPayment({ paidCents: 0 }, event)));
  assert.equal(recordPayment(stored, event).paidCents, 500);
});
`,
        },
        { test: 'test/payments.test.js' },
      ],
      summary: 'The latest 20 event ids are kept in an array, which survives storage.',
      replies: [{ action: 'fixed', note: 'It is an array now, tested across a round trip through JSON.' }],
      concerns: ['I chose the cap of 20 myself. The task does not say for how long the provider retries.'],
      objection: {
        lens: 'spec',
        summary: 'Storage works now. The new cap brings the fault back for busy accounts.',
        findings: [
          {
            severity: 'important',
            text: 'An id is forgotten after 20 more payments, so a late retry on a busy account is credited twice.',
            file: 'src/payments.js',
            at: 'slice(-20)',
            criterion: 'AC-1',
            remedy: "Keep every id, or expire ids by the provider's retry window.",
          },
        ],
      },
      ruling: {
        verdict: 'rejected',
        reasons:
          'AC-1 has no exception for busy accounts, and the cap was not asked for. Whether 20 is enough depends on traffic that the repository does not show; someone who knows it may well clear this.',
      },
    },
    {
      turns: [
        'I will drop the cap. An id is small beside the payment that it stands for.',
        { edit: 'src/payments.js', was: '[...seen, event.id].slice(-20);', now: '[...seen, event.id];' },
        {
          edit: 'test/payments.test.js',
          now: "\ntest('no id is forgotten', () => assert.equal(paid(...Array(100).keys(), 0), 100 * 500));\n",
        },
        { test: 'test/payments.test.js' },
      ],
      summary: 'Every event id is kept.',
      replies: [{ action: 'fixed', note: 'The cap is gone, and a repeat after 100 payments is tested.' }],
    },
  ],
  approval: 'A repeat is ignored in any order, after storage, and however late it comes.',
};
