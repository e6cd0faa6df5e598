import type { AuditEntry } from './schemas.ts';

const COLUMNS = ['at', 'by', 'action', 'subject', 'runId', 'head', 'reason', 'detail'] as const;

/** A spreadsheet runs a cell that opens like this as a formula, quoted or not. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

function cell(text: string | null): string {
  if (text === null) return '';
  return `"${FORMULA.test(text) ? "'" : ''}${text.replaceAll('"', '""')}"`;
}

function* asCsv(entries: Iterable<AuditEntry>): Generator<string> {
  // Without a byte order mark Excel does not read the file as UTF-8.
  yield `\uFEFF${COLUMNS.join(',')}\r\n`;
  for (const entry of entries) yield `${COLUMNS.map((column) => cell(entry[column])).join(',')}\r\n`;
}

function* asJson(entries: Iterable<AuditEntry>): Generator<string> {
  let separator = '';
  yield '{"entries":[';
  for (const entry of entries) {
    yield `${separator}\n${JSON.stringify(entry)}`;
    separator = ',';
  }
  yield '\n]}\n';
}

export const AUDIT_FORMATS = {
  json: { contentType: 'application/json; charset=utf-8', write: asJson },
  csv: { contentType: 'text/csv; charset=utf-8', write: asCsv },
};
