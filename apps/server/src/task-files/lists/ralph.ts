// Ralph's `prd.json`: the stories run one at a time, and each may build on those before it.

import { INPUT_LIMITS, isMapping } from '@countersign/shared';
import { z } from 'zod';
import { paragraphs, section } from '../../core/briefs/markdown.ts';
import { priorityOf } from '../front-matter.ts';
import { checkCount, checkOpenTasks, OpenTaskTally } from '../task-limits.ts';
import { criteriaIn } from './criteria.ts';
import { foldKey, Id, Ids, type JsonSource, Text, Title } from './json-source.ts';
import type { ListEntry, OpenEntry, TaskList } from './list.ts';
import { stateOf, statusReason } from './status.ts';

const Project = z.object({ project: Text, name: Text, branchName: Text, description: Text });
const Passes = z.union([z.boolean(), z.stringbool(), z.literal([0, 1]).transform(Boolean)], 'expected true or false');
const Progress = z.object({ id: Id, passes: Passes.nullish(), status: Text });

/** The lowest runs first. A word counts as its place from `critical` down. */
const Rank = z.preprocess((value) => {
  if (typeof value !== 'string') return value;
  return /^p?\d+(\.\d+)?$/i.test(value) ? Number(value.replace(/^p/i, '')) : 2 - (priorityOf(value) ?? Number.NaN);
}, z.number('expected a number').nullish());

const Story = z.object({
  title: Title,
  description: Text,
  notes: Text,
  acceptanceCriteria: z.union([z.array(Text), Text]).optional(),
  priority: Rank,
  dependsOn: Ids,
  dependencies: Ids,
});

/** Copies of the loop rename the list, and keep `passes`. */
function storiesKey(value: unknown): string | undefined {
  if (!isMapping(value)) return undefined;
  const hasPasses = (list: unknown): boolean =>
    Array.isArray(list) && list.some((story) => isMapping(story) && 'passes' in story);
  const keys = Object.keys(value);
  return keys.find((key) => foldKey(key) === 'userstories') ?? keys.find((key) => hasPasses(value[key]));
}

export const isRalph = (value: unknown): boolean => storiesKey(value) !== undefined;

export function readRalph(json: JsonSource): TaskList {
  const key = storiesKey(json.value) ?? '';
  const { project, name, branchName, description } = json.parse(Project);
  const stories = json.parse(z.object({ [key]: z.array(z.unknown()) }))[key] ?? [];
  checkCount(json.path, stories.length, 'stories', INPUT_LIMITS.tasks);
  const states = stories.map((value, index) => {
    const { id, passes, status } = json.parse(Progress, value, [key, index]);
    return { value, id, status, isDone: passes ?? stateOf(status) === 'done' };
  });
  checkOpenTasks(json.path, states.filter(({ isDone, status }) => !isDone && stateOf(status) !== 'held').length);
  const tally = new OpenTaskTally(json.path);
  const ranked = states.map(({ value, id, status, isDone }, index): { entry: ListEntry; rank: number } => {
    const [at, last] = [[key, index], Number.MAX_SAFE_INTEGER];
    const place = json.place(at);
    if (isDone) return { entry: { state: 'done', id, place }, rank: last };
    const {
      title,
      notes,
      priority,
      dependsOn,
      dependencies,
      acceptanceCriteria = [],
      ...story
    } = json.parseTask(Story, value, at);
    if (stateOf(status) === 'held')
      return { entry: { state: 'held', id, place, title, reason: statusReason(status) }, rank: last };
    const task = paragraphs(
      `# ${id}: ${title}`,
      story.description,
      section('Notes', notes),
      section('The feature that this story is one part of', description),
    );
    const acceptance = Array.isArray(acceptanceCriteria) ? acceptanceCriteria : criteriaIn(place, acceptanceCriteria);
    const after = [...dependsOn, ...dependencies];
    return {
      entry: tally.add<OpenEntry>({ state: 'open', id, place, title, task, acceptance, after }),
      rank: priority ?? last,
    };
  });
  return {
    entries: ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry),
    // Every prd.json counts from US-001.
    namespace: branchName || project || name,
    isSequence: true,
  };
}
