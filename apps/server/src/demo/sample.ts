/** The demo's repository: a small invoicing library with no dependencies. */
export const SAMPLE_FILES: Record<string, string> = {
  'README.md': `# Invoices

A sample library for Countersign's demo. The agents that work on it are scripts, and call no model.

Amounts are whole cents. Dates are \`YYYY-MM-DD\`, in UTC. Run the tests with \`node --test\`.
`,
  'package.json': `{
  "name": "sample-invoices",
  "private": true,
  "type": "module"
}
`,
  'countersign.yaml': 'verify: node --test\ntest: node --test\n',
  'src/money.js': `export function formatCents(cents) {
  return (cents / 100).toFixed(2);
}

export function parseAmount(text) {
  return Math.round(Number(text) * 100);
}
`,
  'src/invoice.js': `export function lineTotal(line) {
  return line.quantity * line.unitCents;
}

export function subtotal(invoice) {
  return invoice.lines.reduce((sum, line) => sum + lineTotal(line), 0);
}

export function tax(invoice) {
  return Math.round(subtotal(invoice) * invoice.taxRate);
}

export function total(invoice) {
  return subtotal(invoice) + tax(invoice);
}
`,
  'src/csv.js': `import { total } from './invoice.js';
import { formatCents } from './money.js';

const HEADER = ['number', 'customer', 'total'];

export function toCsv(invoices) {
  const rows = invoices.map((invoice) => [invoice.number, invoice.customer, formatCents(total(invoice))]);
  return [HEADER, ...rows].map((row) => row.join(',')).join('\\n');
}
`,
  'src/dates.js': `const DAY_MS = 86_400_000;

export function addDays(date, days) {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

export function dueDate(issuedOn, termDays) {
  return addDays(issuedOn, termDays);
}
`,
  'src/payments.js': `export function recordPayment(account, event) {
  account.paidCents += event.cents;
  return account;
}
`,
  'test/invoices.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toCsv } from '../src/csv.js';
import { dueDate } from '../src/dates.js';
import { total } from '../src/invoice.js';
import { parseAmount } from '../src/money.js';

const invoice = { number: '1041', customer: 'Acme', taxRate: 0.2, lines: [{ quantity: 3, unitCents: 1250 }] };

test('the total includes tax', () => assert.equal(total(invoice), 4500));

test('an invoice is one row of the export', () => {
  assert.equal(toCsv([invoice]), 'number,customer,total\\n1041,Acme,45.00');
});

test('the due date follows the term', () => assert.equal(dueDate('2026-03-02', 30), '2026-04-01'));

test('an amount is read as cents', () => assert.equal(parseAmount('19.99'), 1999));
`,
};
