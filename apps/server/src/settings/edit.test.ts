import { lstatSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeSetting } from './edit.ts';

function configFile(text?: string) {
  const folder = mkdtempSync(join(tmpdir(), 'edit-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'config.yaml');
  if (text !== undefined) writeFileSync(file, text, { mode: 0o640 });
  return file;
}

test.for([
  [undefined, 'sandbox: off\n'],
  ['# Only a comment', '# Only a comment\nsandbox: off\n'],
  ['# Mine\nsandbox:   auto  # why\n\nverify: [ a,b ]\n', '# Mine\nsandbox:   off  # why\n\nverify: [ a,b ]\n'],
  ["Sandbox: 'auto'\n", 'Sandbox: off\n'],
  ['env:\n    sandbox: x\n# sandbox: auto', 'env:\n    sandbox: x\n# sandbox: auto\nsandbox: off\n'],
  ['\ufeffconcurrency: 2\r\n', '\ufeffconcurrency: 2\r\nsandbox: off\r\n'],
  ['---\n  concurrency: 2\n...\n', '---\n  concurrency: 2\n  sandbox: off\n...\n'],
  ['verify:\n  • npm test\n', 'verify:\n  • npm test\nsandbox: off\n'],
  ['{\n  "concurrency": 2\n}', '{\n  "sandbox": "off",\n  "concurrency": 2\n}'],
  ['{"sandbox": "auto"}', '{"sandbox": "off"}'],
  ['{}', '{"sandbox": "off"}'],
])('%j keeps its comments and layout', async ([before, after]) => {
  const file = configFile(before);
  await writeSetting(file, 'sandbox', 'off');
  expect(readFileSync(file, 'utf8')).toBe(after);
});

test('a link stays a link, and the file keeps its permissions', async () => {
  const file = configFile('concurrency: 2\n');
  symlinkSync(file, `${file}.link`);
  await writeSetting(`${file}.link`, 'sandbox', 'off');
  expect(readFileSync(file, 'utf8')).toContain('sandbox: off');
  expect([lstatSync(`${file}.link`).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o640]);
});

test('an edit that would change another setting is refused', async () => {
  const text = 'sandbox: &mode auto\nenv:\n  MODE: *mode\n';
  const file = configFile(text);
  await expect(writeSetting(file, 'sandbox', 'off')).rejects.toThrow('Write "sandbox: off" in it yourself');
  expect(readFileSync(file, 'utf8')).toBe(text);
});
