// Backlog.md: a file for each task in `backlog/tasks`.
import { join, resolve } from 'node:path';
import { INPUT_LIMITS } from '@countersign/shared';
import { stringify } from 'yaml';
import { z } from 'zod';
import { fenced, paragraphs } from '../../core/briefs/markdown.ts';
import { YamlSource } from '../../settings/yaml-source.ts';
import { frontMatterOf, priorityOf, readKeys } from '../front-matter.ts';
import { meaningOf } from '../keys.ts';
import { checkCount, checkOpenBytes, checkOpenTasks } from '../task-limits.ts';
import { type BacklogFile, backlogFilesIn, stateOfFile, statusesFor } from './backlog-files.ts';
import { wholeItem } from './criteria.ts';
import { readItems } from './items.ts';
import { Ids, Text } from './json-source.ts';
import { type ListEntry, type OpenEntry, type ReadFile, refuse, type TaskList } from './list.ts';
import { statusReason } from './status.ts';

const Fields = z.looseObject({ title: Text, priority: Text, dependencies: Ids });
const OWN_KEYS = /^(id|subtasks|onStatusChange)$/i;
const READING = /^(references|documentation|modified_files)$/;

/** Backlog.md reads `assignee: @name` and a title with a colon, which YAML does not. */
const withValidYaml = (yaml: string): string =>
  yaml
    .replace(
      /^((?:assignees?|reporter):)[^@\n]*@.*((?:\n[ \t-].*)*)|^((?:assignees?|reporter):)((?:\n[ \t-].*)+)/gm,
      (all) => all.replace(/[^\n]/g, ''),
    )
    .replace(
      /^title:[ \t]+([^\s"'>|].*)$(?!\n[ \t]+\S)/m,
      (_, title: string) => `title: ${JSON.stringify(title.trim())}`,
    );

function criteriaOf(path: string, body: string): string[] {
  return readItems(path, body)
    .items.filter(({ headings }) => headings.some(({ text }) => /^Acceptance Criteria\b/i.test(text)))
    .map((item) => wholeItem(item).replace(/^#\d+\s*/, ''));
}

function openEntry({ path, text, id }: BacklogFile, warnings: string[]): OpenEntry {
  const { yaml, body, linesBefore } =
    frontMatterOf(text) ??
    refuse(`${path}:1`, 'a task of Backlog.md starts with its id and status between two lines of "---".');
  const source = new YamlSource(path, withValidYaml(yaml), linesBefore);
  const { title, priority, dependencies, ...rest } = source.parse(Fields);
  checkCount(`${path}: the front matter`, Object.keys(rest).length, 'keys', INPUT_LIMITS.listEntries);
  const keys = Object.entries(rest).filter(([key]) => !OWN_KEYS.test(key));
  const isRule = ([key]: [string, unknown]): boolean => ['field', 'setting'].includes(meaningOf(key).is);
  const { fields } = readKeys(source, Object.fromEntries(keys.filter(isRule)));
  const notes = keys.filter(
    ([key, value]) => !isRule([key, value]) && meaningOf(key).is !== 'bookkeeping' && String(value ?? ''),
  );
  for (const [key] of notes)
    if (!READING.test(key))
      warnings.push(`${source.place([key])}: "${key}" is no field or setting. Agents read it as part of the task.`);
  return {
    ...fields,
    ...(fields.repo && { repo: resolve(path, '..', fields.repo) }),
    state: 'open',
    id,
    place: source.place(['dependencies']),
    title: title || id,
    task: paragraphs(
      `# ${title || id}`,
      body.trim(),
      notes.length > 0 && fenced(stringify(Object.fromEntries(notes)), 'yaml'),
    ),
    acceptance: [...(fields.acceptance ?? []), ...criteriaOf(path, body)],
    after: [...dependencies, ...(fields.after ?? [])],
    priority: priorityOf(priority),
  };
}

const foldId = (id: string): string => id.toLowerCase().replace(/(?<!\d)0+(?=\d)/g, '');
const numberOf = (id: string): string => foldId(id).replace(/^(?!draft-)[a-z-]+/, '');

/** Ids ignore case and leading zeros, and `task-7` or `7` still means task 7 after the prefix has been changed. */
function withIdsAsWritten(entries: ListEntry[]): ListEntry[] {
  const ids = new Map(entries.flatMap(({ id }) => [numberOf(id), foldId(id)].map((name) => [name, id])));
  const find = (id: string): string => ids.get(foldId(id)) ?? ids.get(foldId(id).replace(/^task-/, '')) ?? id;
  return entries.map((entry) => (entry.state === 'open' ? { ...entry, after: entry.after?.map(find) } : entry));
}

/** The tasks that have left `tasks`, or never reached it. The id of one that is archived may have been given out again. */
async function entriesElsewhere(folder: string, here: BacklogFile[], read: ReadFile): Promise<ListEntry[]> {
  const taken = new Set(here.map(({ id }) => foldId(id)));
  const entries: ListEntry[] = [];
  for (const name of ['completed', 'archive/tasks'])
    for (const { id, path } of await backlogFilesIn(join(folder, '..', name), read))
      if (!taken.has(foldId(id))) entries.push({ state: 'done', id, place: `${path}:1` });
  return entries;
}

/** With `named`, that one file is read as open whatever its status, and of the others only whether they are done. */
export async function readBacklog(folder: string, read: ReadFile, named?: BacklogFile): Promise<TaskList> {
  const [files, statuses] = [await backlogFilesIn(folder, read), await statusesFor(folder, read)];
  const others = files.filter(({ path }) => !named || resolve(path) !== resolve(named.path));
  const states = others.map((file) => stateOfFile(file, statuses));
  const open = named ? [] : others.filter((_, index) => states[index] === 'open');
  checkOpenTasks(folder, open.length);
  checkOpenBytes(
    folder,
    open.reduce((sum, { text }) => sum + text.length, 0),
  );
  const warnings: string[] = [];
  const entries = others.map((file, index): ListEntry => {
    const [{ id, title, status }, place] = [file, `${file.path}:1`];
    if (states[index] === 'done') return { state: 'done', id, place };
    if (states[index] === 'open' && !named) return openEntry(file, warnings);
    return { state: 'held', id, place, title, reason: statusReason(status) };
  });
  if (named) entries.unshift(openEntry(named, warnings));
  if (named && stateOfFile(named, statuses) === 'done')
    warnings.push(`${named.path} is ${named.status}, and is taken all the same because it was named.`);
  const all = [...entries, ...(await entriesElsewhere(folder, files, read))];
  return { entries: withIdsAsWritten(all), allowsOutsideDependencies: true, warnings };
}
