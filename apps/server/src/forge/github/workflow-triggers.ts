// Whether a pull request's head is sure to start a workflow. In doubt it is not, as a run would wait for it in vain.
import { globProblem } from '@countersign/shared';
import { parse } from 'yaml';
import { z } from 'zod';
import { matchesFromTop } from '../../workspace/files/globs.ts';

/** GitHub tries a filter on only this many of the changed files. */
const FILES_FILTERED = 300;

const Names = z.union([z.string().transform((name) => [name]), z.array(z.string())]);
const Triggers = z.object({
  on: z.union([
    Names.transform((events): Record<string, unknown> => Object.fromEntries(events.map((event) => [event, null]))),
    z.record(z.string(), z.unknown()),
  ]),
});
/** A filter of any other name may keep the workflow from starting. */
const Filters = z
  .partialRecord(
    z.enum(['types', 'branches', 'branches-ignore', 'tags', 'tags-ignore', 'paths', 'paths-ignore']),
    Names,
  )
  .nullable();

/** What one event shows to a workflow's filters. */
export interface WorkflowEvent {
  branch: string;
  /** Called only for a filter of paths. */
  changedFiles(): Promise<string[]>;
}

/** Null for a pattern that GitHub and a glob may read differently, as they do `?`, `+` and braces. */
function matchesPattern(name: string, pattern: string): boolean | null {
  if (/[^\w./*@ -]|^\.?\/|\/$|[^/]\*\*/.test(pattern)) return null;
  const glob = pattern.replace(/\*\*(?!\/)/g, '**/*');
  return globProblem(glob) ? null : matchesFromTop(name, glob);
}

/** The last pattern that matches decides, and one that starts with `!` decides against. */
const isIncluded = (name: string, patterns: string[]): boolean =>
  patterns.reduce(
    (included, pattern) =>
      pattern.startsWith('!')
        ? included && matchesPattern(name, pattern.slice(1)) === false
        : included || matchesPattern(name, pattern) === true,
    false,
  );

const passes = (name: string, included: string[] | undefined, ignored: string[] = []): boolean =>
  (!included || isIncluded(name, included)) && ignored.every((pattern) => matchesPattern(name, pattern) === false);

async function admits(trigger: unknown, { branch, changedFiles }: WorkflowEvent): Promise<boolean> {
  const { success, data } = Filters.safeParse(trigger);
  if (!success) return false;
  const { types, branches, 'branches-ignore': otherBranches, paths, 'paths-ignore': otherPaths, ...tags } = data ?? {};
  if (types && !(types.includes('opened') && types.includes('synchronize'))) return false;
  const isOnlyForTags = Object.keys(tags).length > 0 && !branches && !otherBranches;
  if (isOnlyForTags || !passes(branch, branches, otherBranches)) return false;
  if (!paths && !otherPaths) return true;
  const files = await changedFiles();
  const unseen = Math.max(0, files.length - FILES_FILTERED);
  return files.filter((file) => passes(file, paths, otherPaths)).length > unseen;
}

function triggersIn(file: string): Record<string, unknown> {
  try {
    return Triggers.parse(parse(file, { logLevel: 'error' })).on;
  } catch {
    // GitHub itself reports a broken workflow, as a run that could not start.
    return {};
  }
}

export async function isSureToStart(
  file: string,
  events: Record<'pull_request' | 'push', WorkflowEvent>,
): Promise<boolean> {
  const on = triggersIn(file);
  return (await admits(on.pull_request, events.pull_request)) || admits(on.push, events.push);
}
