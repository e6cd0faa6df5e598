// A large plan is reviewed in parts, so that a revision pays again only for what it changed.
import type { PlanTask } from '@countersign/shared';
import { currentPlan, isPlanning } from '../../model/pieces.ts';
import type { PlanVersion } from '../../model/plan-facts.ts';
import type { FindingRecord, RunRecord } from '../../model/run.ts';

const LAYERED_FROM_TASKS = 7;
const MAX_GROUPS = 5;
export const INDEX = 'index';

/** What one or more reviewers of a panel look at: everything (null), the index, or a group's task ids joined by commas. */
export interface PlanPart {
  name: string | null;
  seats: number;
}

export const tasksIn = (part: string | null): string[] => (part === null || part === INDEX ? [] : part.split(','));

function clustersOf(tasks: PlanTask[]): PlanTask[][] {
  let clusters: PlanTask[][] = [];
  for (const task of tasks) {
    const touching = clusters.filter((cluster) =>
      cluster.some(({ files }) => files.some((file) => task.files.includes(file))),
    );
    clusters = [...clusters.filter((cluster) => !touching.includes(cluster)), [...touching.flat(), task]];
  }
  return clusters;
}

/** Empty for a plan that is reviewed whole. */
function groupsOf({ tasks }: PlanVersion): PlanTask[][] {
  const clusters = clustersOf(tasks).sort((a, b) => b.length - a.length);
  const largest = clusters[0]?.length ?? 0;
  if (tasks.length < LAYERED_FROM_TASKS || clusters.length < 2 || largest * 3 > tasks.length * 2) return [];
  const groups = clusters.slice(0, MAX_GROUPS);
  for (const cluster of clusters.slice(MAX_GROUPS))
    groups.reduce((smallest, group) => (group.length < smallest.length ? group : smallest)).push(...cluster);
  return groups.map((group) => tasks.filter((task) => group.includes(task)));
}

/** The plan in which the task was last reviewed, if that review approved it. */
function approvedIn(run: RunRecord, id: string): PlanVersion | undefined {
  for (const round of run.review.rounds.toReversed()) {
    const reviews = run.review.verdicts.filter(
      (review) =>
        review.lens === 'plan' &&
        review.round === round.round &&
        review.head === round.head &&
        (review.part === null || tasksIn(review.part).includes(id)),
    );
    if (reviews.length === 0) continue;
    return reviews.every(({ verdict, voided }) => verdict === 'approve' && !voided)
      ? run.plan.versions.findLast(({ hash }) => hash === round.head)
      : undefined;
  }
  return undefined;
}

function isChanged(run: RunRecord, plan: PlanVersion, task: PlanTask): boolean {
  const approved = approvedIn(run, task.id);
  if (approved?.overview !== plan.overview) return true;
  if (run.plan.amendments.some(({ versionsBefore }) => versionsBefore > run.plan.versions.indexOf(approved)))
    return true;
  const nearby = ({ tasks }: PlanVersion): string =>
    JSON.stringify(
      tasks
        .filter(({ id, dependsOn }) => id === task.id || task.dependsOn.includes(id) || dependsOn.includes(task.id))
        .sort((a, b) => a.id.localeCompare(b.id)),
    );
  return nearby(approved) !== nearby(plan);
}

export function partsOf(run: RunRecord): PlanPart[] {
  const { quorum } = run.settings.review;
  const plan = isPlanning(run) ? currentPlan(run) : undefined;
  const groups = plan ? groupsOf(plan) : [];
  if (!plan || groups.length === 0) return [{ name: null, seats: quorum }];
  const changed = groups.filter((group) => group.some((task) => isChanged(run, plan, task)));
  return [
    { name: INDEX, seats: 1 },
    ...changed.map((group) => ({
      name: group.map(({ id }) => id).join(),
      seats: group.some(({ complexity }) => complexity === 'high') ? quorum : 1,
    })),
  ];
}

/** The part whose reviewers answer for an earlier finding now. Groups can be cut differently from round to round. */
export function ownerOf(finding: FindingRecord, parts: PlanPart[]): string | null {
  const concerned = tasksIn(finding.part);
  return (parts.find(({ name }) => tasksIn(name).some((id) => concerned.includes(id))) ?? parts[0])?.name ?? null;
}

/** The `task` that clients and agents are shown: a task's id, the ids of a group, or null for the whole run. */
export const taskLabel = ({ task, part }: { task: string | null; part: string | null }): string | null =>
  part === INDEX ? null : (part ?? task);
