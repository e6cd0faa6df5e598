import { dirname, resolve } from 'node:path';
import { type FrontMatter, splitFrontMatter } from '../front-matter.ts';
import { type Items, readItems } from './items.ts';
import { refuse, type Source } from './list.ts';

export interface MarkdownFile extends Source, Items {
  /** What the front matter says of every task in the file. */
  rules: Omit<FrontMatter, 'id' | 'title' | 'after' | 'steps'>;
  /** Those of the front matter, or else the first heading's. */
  id: string | undefined;
  title: string | undefined;
  body: string;
  warnings: string[];
}

export function readMarkdownFile(source: Source): MarkdownFile {
  const { path, text } = source;
  const { fields, body, warnings } = splitFrontMatter(path, text);
  const { id, title, after, steps, ...rules } = fields;
  for (const [key, value] of Object.entries({ after, steps }))
    if (value?.length) refuse(`${path}:1`, `"${key}" is for one task, and this file is a list. Remove it.`);
  const items = readItems(path, body);
  if (items.unclosed)
    refuse(
      `${path}:${items.unclosed}`,
      'this code block or comment is never closed, so it hides the boxes below. Close it.',
    );
  return {
    ...source,
    ...items,
    id,
    title: title ?? items.headings.find(({ depth }) => depth === 1)?.text,
    rules: { ...rules, ...(rules.repo && { repo: resolve(dirname(path), rules.repo) }) },
    body,
    // spec-kit's template has this key.
    warnings: warnings.filter((warning) => !warning.includes('"description"')),
  };
}
