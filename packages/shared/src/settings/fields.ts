import { z } from 'zod';

/** No process can be given a NUL character. */
const ProcessText = z.string().refine((text) => !text.includes('\0'), 'must not hold a NUL character');

/** A list of texts, for which a single text is accepted. */
export const TextList = z.preprocess(
  (value) => (typeof value === 'string' ? [value] : value),
  z.array(ProcessText.min(1)),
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
