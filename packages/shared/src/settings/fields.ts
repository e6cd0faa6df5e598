import { z } from 'zod';
import { globProblem } from '../glob-limits.ts';
import { INPUT_LIMITS } from '../limits.ts';

/** No process can be given a NUL character. */
const ProcessText = z.string().refine((text) => !text.includes('\0'), 'must not hold a NUL character');

/** Lets a single text stand for a list of one. */
export const oneOrMany = (value: unknown): unknown => (typeof value === 'string' ? [value] : value);

export const TextList = z.preprocess(oneOrMany, z.array(ProcessText.min(1)));

/** Checks only what a user gives. A stored run may be older than the limit, and must still be read. */
export function checkListLength(list: string[], context: z.RefinementCtx): void {
  const maximum = INPUT_LIMITS.listEntries;
  if (list.length > maximum) context.addIssue({ code: 'too_big', origin: 'array', maximum, inclusive: true });
}

export function checkGlobs(globs: string[], context: z.RefinementCtx): void {
  if (globs.length > INPUT_LIMITS.listEntries) return;
  for (const [index, glob] of globs.entries()) {
    const problem = globProblem(glob);
    if (problem) context.addIssue({ code: 'custom', path: [index], message: `a glob ${problem}` });
  }
}

const MOST_AGENTS = 50;

/** No agent's name holds a comma, so `a, b` is a list of two. */
const splitNames = (value: unknown): unknown =>
  typeof value === 'string' ? value.split(',', 2 * MOST_AGENTS).flatMap((name) => name.trim() || []) : value;

/** Names of agents, in order. */
export const AgentList = z.preprocess(
  (value) => (Array.isArray(value) ? value.flatMap(splitNames) : splitNames(value)),
  z
    .array(z.string().min(1).max(200))
    .max(MOST_AGENTS)
    .refine((names) => new Set(names).size === names.length, 'must not name an agent twice'),
);

/** Environment variables. YAML reads `PORT: 3000` as a number, which is as good as the text. */
export const Variables = z.record(
  z.string().regex(/^[A-Za-z_][A-Za-z0-9_]*$/, 'expected the name of an environment variable'),
  z.preprocess(
    (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
    ProcessText,
  ),
);

export const Count = z.int().min(1);
export const Usd = z.number().positive();
