import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Edit, isEdit, type ScriptedDraft } from '../story.ts';

export const read = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');

export const isApplied = ({ edit, now }: Edit): boolean => read(edit).includes(now);

export function apply({ edit: path, was, now }: Edit): void {
  const text = read(path);
  if (was !== undefined && !text.includes(was)) throw new Error(`${path} is not as this script expects.`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, was === undefined ? text + now : text.replace(was, () => now));
}

/** The index of the latest draft that the files hold in full, or -1. */
export const draftReached = (drafts: ScriptedDraft[]): number =>
  drafts.findLastIndex(({ turns }) => turns.filter(isEdit).every(isApplied));
