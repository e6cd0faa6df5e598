// What a writer of a planned run leaves for later tasks. An entry that cannot be read is left out.

import type { Handoff } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import { oneOrManyOf } from './fields.ts';

const Words = z.string().transform((text) => clip(text.trim(), 1000));

export type LeftForLater = Pick<Handoff, 'kind' | 'text'>;

/** Only what says that it is a note is one, since an action that is taken for a note would be lost. */
const Kind = z
  .string()
  .toLowerCase()
  .pipe(z.enum(['note', 'action']))
  .catch('action');

export const Handoffs: z.ZodType<LeftForLater[]> = oneOrManyOf(
  z.preprocess(
    (entry) => (typeof entry === 'string' ? { text: entry } : entry),
    z.object({ kind: Kind, text: Words.refine((text) => text !== '') }),
  ),
);

export interface DealtWith {
  id: string;
  note: string;
}

export const DealtWithList: z.ZodType<DealtWith[]> = oneOrManyOf(
  z.preprocess(
    (entry) => (typeof entry === 'string' ? { id: entry } : entry),
    z.object({ id: z.string().trim().toUpperCase(), note: Words.catch('') }),
  ),
);
