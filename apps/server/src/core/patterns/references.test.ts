import { expect, test } from 'vitest';
import { closesIssues, withoutReferences } from './references.ts';

test.each(['fix: #12', 'CLOSES acme/ledger#3', 'Resolved GH-4', 'fixed\nhttps://github.com/acme/ledger/issues/5'])(
  '%j closes an issue until it is reworded',
  (text) => expect([closesIssues(text), closesIssues(withoutReferences(text))]).toEqual([true, false]),
);

test('a mention is broken, and other text is left alone', () => {
  expect(withoutReferences('ask @maintainer')).toBe('ask @\u2060maintainer');
  const harmless = 'fix: prefix #12, see #3, write to a@example.org';
  expect(withoutReferences(harmless)).toBe(harmless);
});
