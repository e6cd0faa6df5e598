import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { saveBeforeStartUp, undoStartUpEdits } from './start-up-edits.ts';

/** A worktree whose files have been saved, and then edited. */
function edited() {
  const step = mkdtempSync(join(tmpdir(), 'start-up-'));
  onTestFinished(() => rmSync(step, { recursive: true }));
  const at = (name: string): string => join(step, 'worktree', name);
  mkdirSync(at('inner'), { recursive: true });
  const names = ['settings', 'inner/settings', 'inner/made'];
  for (const name of names.slice(0, 2)) writeFileSync(at(name), 'old');
  saveBeforeStartUp(step, at('.'), names);
  for (const name of names) writeFileSync(at(name), 'edited');
  return { step, at, read: (name: string) => readFileSync(at(name), 'utf8') };
}

test("edits are undone once, so a writer's own are kept", () => {
  const { step, at, read } = edited();
  undoStartUpEdits(step);
  writeFileSync(at('settings'), 'work');
  undoStartUpEdits(step);
  expect([read('settings'), read('inner/settings'), existsSync(at('inner/made'))]).toEqual(['work', 'old', false]);
});

test('nothing is undone through a link that has appeared', () => {
  const { step, at, read } = edited();
  rmSync(at('inner'), { recursive: true });
  mkdirSync(at('../outside'));
  for (const name of ['settings', 'made']) writeFileSync(at(`../outside/${name}`), 'mine');
  symlinkSync('../outside', at('inner'));
  undoStartUpEdits(step);
  expect(['settings', 'inner/settings', 'inner/made'].map(read)).toEqual(['old', 'mine', 'mine']);
});

test("a person's later edit is kept", () => {
  const { step, read } = edited();
  undoStartUpEdits(step, Date.now() - 60_000);
  expect(['settings', 'inner/made'].map(read)).toEqual(['edited', 'edited']);
});
