// Schemas for the fields of agents' answers, which are read leniently.
import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import type { AnswerDefect } from '../model/steps.ts';

export const MAX_TEXT_CHARS = 8000;

export const Text = z.string().transform((text) => clip(text.trim(), MAX_TEXT_CHARS));

/** Null if it is missing, empty or no text. */
export const OptionalText = Text.nullish()
  .catch(null)
  .transform((text) => text || null);

/** The items of a list that can be read. What is no list has none. */
export const validItemsOf = <Item extends z.ZodType>(item: Item): z.ZodType<NonNullable<z.infer<Item>>[]> =>
  z
    .array(z.unknown())
    .catch([])
    .transform((items) => items.flatMap((each) => item.safeParse(each).data ?? []));

/** As `validItemsOf`, and a single item counts as a list of one. */
export const oneOrManyOf = <Item extends z.ZodType>(item: Item): z.ZodType<NonNullable<z.infer<Item>>[]> =>
  z.preprocess((value) => [value].flat(), validItemsOf(item));

/** An answer for which the same agent may be asked again. */
export const unusable = (problem: string): AnswerDefect => ({ problem, final: false });
