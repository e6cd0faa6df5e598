// The flags of an action, which follow from the schema of its request, and the request that they give.
import { readFileSync } from 'node:fs';
import { ACTION_REQUESTS, type Action, type Criterion, type LineComment } from '@countersign/shared';
import { flagName, lowerFirst } from '@countersign/shared/wording';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { explainIssues } from '../settings/problems.ts';
import { bare } from '../settings/schema-walk.ts';
import { UsageError } from './context.ts';
import { collect, parseNumber, parseWholeNumber, SHORTEST_HASH } from './options.ts';
import { parseOverrides } from './overrides.ts';

function collectComment(typed: string, earlier: LineComment[] = []): LineComment[] {
  const [, file, line, text] = /^([^:]+):(?:(\d+):)? ?(.+)$/s.exec(typed) ?? [];
  if (!file || !text) throw new InvalidArgumentError('Expected file:line:text, or file:text.');
  return [...earlier, { file, text, ...(line && { line: Number(line) }) }];
}

const collectIds = (typed: string, earlier: string[] = []): string[] => [...earlier, ...typed.split(/\s*,\s*/)];

function collectCriterion(typed: string, earlier: Criterion[] = []): Criterion[] {
  const [, id, text] = /^([\w.-]+)[=:] ?(.+)$/s.exec(typed) ?? [];
  if (!id || !text) throw new InvalidArgumentError('Expected id=text, such as "AC-2=Totals are rounded down".');
  return [...earlier, { id, text }];
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}

/** Flags for the fields whose value is a list or an object, which cannot be derived from the schema. */
const STRUCTURED: Record<string, (action: Action) => Option> = {
  settings: () =>
    new Option('--set <key=value>', 'a run setting to lay over the files (repeatable)').argParser(collect),
  comments: () =>
    new Option('--comment <file:line:text>', 'a comment on one line of the diff (repeatable)').argParser(
      collectComment,
    ),
  findings: () =>
    new Option('--findings <ids>', 'the findings, such as F-2 or F-2,F-5 (repeatable)')
      .argParser(collectIds)
      .makeOptionMandatory(),
  acceptance: (action) =>
    action === 'revise'
      ? new Option('--criterion <id=text>', 'an acceptance criterion, with its new text (repeatable)').argParser(
          collectCriterion,
        )
      : new Option('--accept <text>', 'an acceptance criterion, in place of all the old ones (repeatable)').argParser(
          collect,
        ),
  after: () =>
    new Option('--after <run>', 'a run to start from, in place of all the old ones (repeatable)').argParser(collect),
  spec: () => new Option('--spec <file>', "a file with the whole new text of a planned run's spec").argParser(readText),
};

function optionFor(flag: string, field: z.ZodType): Option {
  const type = bare(field);
  const help = lowerFirst(field.description ?? '')
    .replace(/\.$/, '')
    .replace('full hash', `hash, or its first ${SHORTEST_HASH} digits,`);
  if (type instanceof z.ZodBoolean) return new Option(`--${flag}`, help);
  if (type instanceof z.ZodNumber)
    return new Option(`--${flag} <number>`, help).argParser(type.isInt ? parseWholeNumber : parseNumber);
  return new Option(`--${flag} <text>`, help).makeOptionMandatory(!field.safeParse(undefined).success);
}

export function addFlags(command: Command, action: Action): void {
  for (const [name, field] of Object.entries<z.ZodType>(ACTION_REQUESTS[action].shape)) {
    command.addOption(STRUCTURED[name]?.(action) ?? optionFor(flagName(name), field));
    // The field's name in the API, in camel case, is accepted as a flag too.
    if (flagName(name) !== name) command.addOption(optionFor(name, field).hideHelp());
  }
}

export type Flags = Record<string, unknown> & { set?: string[]; dryRun?: boolean };

export async function bodyOf(action: Action, given: Flags): Promise<Record<string, unknown>> {
  const { set, comment, accept, criterion = accept, ...flags } = given;
  const schema: z.ZodObject = ACTION_REQUESTS[action];
  const typed = {
    ...flags,
    ...(set && { settings: await parseOverrides(set) }),
    ...(comment ? { comments: comment } : {}),
    ...(criterion ? { acceptance: criterion } : {}),
  };
  const parsed = schema.safeParse(typed);
  if (!parsed.success) throw new UsageError(explainIssues(parsed.error, schema, typed));
  return parsed.data;
}
