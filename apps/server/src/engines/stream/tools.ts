import { isAbsolute, relative } from 'node:path';
import { clip, oneLine } from '@countersign/shared/wording';
import { z } from 'zod';
import { maybe } from './events.ts';

export interface ToolUse {
  name: string;
  /** What it works on: a path, a command or a pattern. */
  subject: string;
  /** With `read` and `write`, the subject is the file. */
  effect: 'read' | 'write' | 'other';
}

const text = maybe(z.string());

/** The most informative argument of a tool call, under any of the names that the CLIs use for it. */
export const ToolSubject = z
  .object({
    command: text,
    pattern: text,
    file_path: text,
    notebook_path: text,
    path: text,
    dir_path: text,
    url: text,
    query: text,
    description: text,
  })
  .transform((input) => Object.values(input).find(Boolean) ?? '')
  .catch('');

const READS = /^(read|view)(_?file)?$/i;
const WRITES = /^((multi|notebook)?edit|write|create|replace|(apply_)?patch)(_?file)?$/i;

export function toolUse(name: string, subject: string): ToolUse {
  if (READS.test(name)) return { name, subject, effect: 'read' };
  return { name, subject, effect: WRITES.test(name) ? 'write' : 'other' };
}

/** On one line, and with a path in the worktree made relative. */
export function shortSubject(subject: string, worktree: string): string {
  const line = oneLine(clip(subject, 300));
  return isAbsolute(line) && line.startsWith(`${worktree}/`) ? relative(worktree, line) : line;
}
