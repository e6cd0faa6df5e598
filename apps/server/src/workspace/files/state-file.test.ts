import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readState, saveState } from './state-file.ts';

function newFile() {
  const folder = mkdtempSync(join(tmpdir(), 'state-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'state.json');
}

test('a version that was cut short is passed over, and spoils no later one', () => {
  const file = newFile();
  expect(readState(file)).toBeNull();
  writeFileSync(file, '{"n":1}');
  appendFileSync(file, '\n{"n":2');
  expect(readState(file)).toEqual({ n: 1 });
  saveState(file, { n: 3 });
  expect(readState(file)).toEqual({ n: 3 });
});

test('the file stays small however often it is saved', () => {
  const file = newFile();
  for (let n = 1; n <= 300; n++) saveState(file, { n, text: 'line\n'.repeat(200) });
  expect(readState(file)).toMatchObject({ n: 300 });
  expect(statSync(file).size).toBeLessThan(40_000);
});
