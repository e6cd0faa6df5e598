// Finds the files of a Backlog.md project, and reads just enough of each to know whether it is open.

import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { INPUT_LIMITS } from '@countersign/shared';
import { z } from 'zod';
import { hasCode } from '../../error-code.ts';
import { YamlSource } from '../../settings/yaml-source.ts';
import { frontMatterOf } from '../front-matter.ts';
import { byName } from '../order.ts';
import { tooManyFiles } from '../task-limits.ts';
import { lineAt, Text } from './json-source.ts';
import { type ListEntry, type ReadFile, refuse } from './list.ts';
import { foldStatus, refuseStatus, stateOf } from './status.ts';

const DEFAULT_STATUSES = ['To Do', 'In Progress', 'Done'];
const FILE_ID = /^((?:[a-z]+-)+\d+(?:\.\d+)*)(?: - |-|\.md$)/i;
const OWN_MARKS = /^(created_date|parent_task_id):|<!-- (AC|SECTION:\w+):BEGIN -->|^- \[.\] #1 /m;

export interface BacklogFile {
  path: string;
  text: string;
  id: string;
  title: string;
  status: string;
}

/** Finished tasks are many, and some hold YAML that only Backlog.md reads, so these few keys are read without a parser. */
function keyIn(text: string, key: string): string {
  const [, value = ''] =
    new RegExp(`^ *["']?${key}["']?[ \\t]*:(.*)`, 'im').exec(frontMatterOf(text)?.yaml ?? '') ?? [];
  return value
    .replace(/\s#.*/, '')
    .trim()
    .replace(/^["'“‘](.*)["'”’]$/, '$1');
}

export function backlogFile(path: string, text: string): BacklogFile {
  const id = keyIn(text, 'id') || FILE_ID.exec(basename(path))?.[1] || basename(path, '.md');
  return { path, text, id, title: keyIn(text, 'title') || id, status: keyIn(text, 'status') };
}

/** Our own task files may also have an id and a status. */
export const isBacklogTask = (path: string, text: string): boolean =>
  keyIn(text, 'id') !== '' &&
  keyIn(text, 'status') !== '' &&
  (OWN_MARKS.test(text) || /^[a-z]+-\d[\d.]* - /i.test(basename(path)) || /(^|\/)\.?backlog\/tasks\/[^/]+$/.test(path));

/** None if there is no such folder. */
export async function taskPathsIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error) =>
    hasCode(error, 'ENOENT', 'ENOTDIR') ? [] : refuse(folder, `cannot be read. ${error.message}`),
  );
  const tasks = names.filter((name) => /^(?!\.|readme\.).*\.md$/i.test(name));
  if (tasks.length > INPUT_LIMITS.files) throw tooManyFiles(folder);
  return tasks.sort(byName).map((name) => join(folder, name));
}

export async function backlogFilesIn(folder: string, read: ReadFile): Promise<BacklogFile[]> {
  const files: BacklogFile[] = [];
  for (const path of await taskPathsIn(folder))
    files.push(backlogFile(path, (await read(path, INPUT_LIMITS.taskBytes)) ?? ''));
  return files;
}

export async function statusesFor(folder: string, read: ReadFile): Promise<string[]> {
  for (const name of ['../config.yml', '../config.yaml', '../../backlog.config.yml']) {
    const path = join(folder, name);
    // Other keys hold commands and patterns that are not always valid YAML.
    const [listed] = /^statuses:.*(?:\n[ \t\-\]].*)*/m.exec((await read(path, INPUT_LIMITS.taskBytes)) ?? '') ?? [];
    const { statuses } = new YamlSource(path, listed ?? '').parse(z.object({ statuses: z.array(Text).optional() }));
    if (statuses?.length) return statuses;
  }
  return DEFAULT_STATUSES;
}

/** Of a project's own statuses, the last means done, and any other that comes after "Done" is put off. */
export function stateOfFile({ path, text, status }: BacklogFile, statuses: string[]): ListEntry['state'] {
  const position = statuses.map(foldStatus).indexOf(foldStatus(status));
  const state = stateOf(status);
  if (state) return state;
  const line = lineAt(text, text.search(/^[ "']*status[ \t"']*:/im));
  if (position < 0) return refuseStatus(`${path}:${line}`, status, statuses);
  if (position === statuses.length - 1) return 'done';
  return statuses.slice(0, position).some((each) => stateOf(each) === 'done') ? 'held' : 'open';
}
