// Reads the reproduction that a finding carries. One that cannot be used costs the finding nothing but its proof.

import type { Reproduce } from '@countersign/shared';
import { isMapping } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import { REPRODUCTION_LIMITS } from '../model/reproductions.ts';

export type OfferedReproduction = Reproduce | { refusal: string };

/** The strict schemas that some CLIs enforce cannot describe a map, so a list is taken too. */
const FileList = z
  .array(z.object({ path: z.string(), content: z.string() }))
  .transform((files) => Object.fromEntries(files.map(({ path, content }) => [path, content])));

const Form = z.object({
  command: z.string().trim().min(1),
  files: z.union([z.record(z.string(), z.string()), FileList]).nullish(),
});

const isForbiddenName = (name: string): boolean => ['', '.', '..', '.git'].includes(name.toLowerCase());

/** Links can only be seen in the checkout, so the runner refuses those. */
const staysInCheckout = (path: string): boolean =>
  new TextEncoder().encode(path).length <= 255 && !/[\\\p{Cc}]/u.test(path) && !path.split('/').some(isForbiddenName);

function refusalOf({ command, files }: Reproduce): string | null {
  const paths = Object.keys(files);
  const outside = paths.find((path) => !staysInCheckout(path));
  if (outside !== undefined)
    return `${JSON.stringify(clip(outside, 100))} is not a plain path inside the checkout and outside .git.`;
  if (command.includes('\0')) return 'Its command holds a null character.';
  if (paths.length > REPRODUCTION_LIMITS.files) return `It has more than ${REPRODUCTION_LIMITS.files} files.`;
  const size = [command, ...Object.values(files)].reduce((sum, text) => sum + text.length, 0);
  return size > REPRODUCTION_LIMITS.characters
    ? `It is longer than ${REPRODUCTION_LIMITS.characters} characters.`
    : null;
}

export function readReproduce(value: unknown): OfferedReproduction | null {
  if (!isMapping(value) || Object.values(value).every((field) => !field || Object.keys(field).length === 0))
    return null;
  const form = Form.safeParse(value).data;
  if (!form) return { refusal: 'It needs a "command", and text for each of its "files".' };
  const files = Object.entries(form.files ?? {}).map(([path, text]) => [path.replace(/^\.\//, ''), text]);
  const reproduce = { command: form.command, files: Object.fromEntries(files) };
  const refusal = refusalOf(reproduce);
  return refusal === null ? reproduce : { refusal };
}
