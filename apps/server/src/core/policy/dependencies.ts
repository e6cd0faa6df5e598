// A run that comes after others holds their work, and so depends on what becomes of them.

import type { Basis, FlagCode } from '@countersign/shared';
import { lowerFirst, STATE_LABELS } from '@countersign/shared/wording';
import { question, type Recorder } from '../decision/flow.ts';
import type { LandedHead } from '../model/jobs.ts';
import type { HoldReason } from '../model/position.ts';
import type { FlaggedWork, RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import type { World } from '../model/world.ts';
import { commandsAtHead } from './checks.ts';
import { flagsOf, unattendedObstacle } from './flags/index.ts';
import { basisOf, passesGate } from './gate.ts';

/** Work in this run's branch that may not land as it is. `dependency` is the run whose work it is. */
export interface WithdrawnWork {
  /** `rejected` is also work that was taken back after it had landed. `halted`: an operator has stopped or paused it. */
  is: 'rejected' | 'halted' | 'being_mended' | 'mended';
  dependency: RunRecord;
}

interface RunAmongOthers {
  run: RunRecord;
  world: Pick<World, 'run'>;
}

/** It was merged, and its change is no longer on its base branch. */
export const isTakenBack = (run: RunRecord): boolean => run.merge.takenBack !== null;

export const isFinished = (run: RunRecord): boolean =>
  ['ready', 'merged'].includes(statusOf(run).state) && !isTakenBack(run);

/** Completes "which …" for a run whose work a later one cannot have. */
export const whatBecameOf = (run: RunRecord): string =>
  isTakenBack(run) ? `was merged but is no longer on ${run.baseRef}` : `was ${statusOf(run).state}`;

export const isGivenUp = (run: RunRecord): boolean => ['stopped', 'rejected'].includes(statusOf(run).state);

/** Its own commits, in order. One that was cleared without a change stands for the work that it started from. */
function commitsOf({ head, work }: RunRecord): string[] {
  return work.heads.length === 0 && work.written ? [head] : work.heads.map((each) => each.head);
}

/** The latest of the dependency's commits that the run holds. */
export const heldCommit = (run: RunRecord, dependency: RunRecord): string | undefined =>
  commitsOf(dependency).findLast((commit) => run.merge.included.includes(commit));

export const holdsWorkOf = (run: RunRecord, dependency: RunRecord): boolean =>
  heldCommit(run, dependency) !== undefined;

/** The runs whose work this one holds, at any remove and earliest first, each with the commit that it holds. */
export function heldWork({ run, world }: RunAmongOthers): { dependency: RunRecord; head: string }[] {
  const held = new Map<string, { dependency: RunRecord; head: string }>();
  function visit(holder: RunRecord): void {
    for (const dependency of holder.after.map(world.run)) {
      const head = heldCommit(holder, dependency);
      if (head === undefined || held.has(dependency.id)) continue;
      // What a merged run held has landed with it.
      if (dependency.operator.control !== 'merged') visit(dependency);
      held.set(dependency.id, { dependency, head });
    }
  }
  visit(run);
  return [...held.values()];
}

/** The heads that the run holds of runs that have been merged. */
export const landedWorkIn = (c: RunAmongOthers): LandedHead[] =>
  heldWork(c).flatMap(({ dependency: { merge }, head }) => (merge.landedAs ? { head, commit: merge.landedAs } : []));

/**
 * Whether, at the commit that `run` holds or a later one, the dependency was sent back, was taken over, was changed by
 * hand or took in mended work.
 */
function wasSentBack(run: RunRecord, dependency: RunRecord): boolean {
  const commits = commitsOf(dependency);
  const held = commits.findLastIndex((commit) => run.merge.included.includes(commit));
  if (dependency.work.heads.slice(held + 1).some(({ stepId }) => stepId === null)) return true;
  const since = commits.slice(held);
  const { revisions, takeovers } = dependency.operator;
  const changes = [...revisions, ...takeovers].filter(({ neededNoChange }) => !neededNoChange);
  const takings = dependency.steps.filter(({ order }) => order.kind === 'sync' && order.dependency);
  return [...changes, ...takings].some(({ head }) => since.includes(head));
}

/** Looks through every run whose work this one holds, at any remove, and gives the most serious. */
export function withdrawnWork({ run, world }: RunAmongOthers): WithdrawnWork | null {
  const known = new Map<string, WithdrawnWork | null>();

  function within(holder: RunRecord): WithdrawnWork | null {
    if (known.has(holder.id)) return known.get(holder.id) ?? null;
    const held = holder.after.map(world.run).filter((dependency) => holdsWorkOf(holder, dependency));
    const all = held.flatMap((dependency) => from(dependency, holder) ?? []);
    const worst = all.find(({ is }) => is === 'rejected') ?? all.find(({ is }) => is !== 'mended') ?? all[0];
    known.set(holder.id, worst ?? null);
    return worst ?? null;
  }

  // A run that comes after both a change and the run that undid it was built for the base as it is.
  const isUndoneBy = (ids: string[], { merge }: RunRecord): boolean =>
    ids.map(world.run).some((other) => other.merge.landedAs && other.merge.landedAs === merge.takenBack?.revertedBy);

  function from(dependency: RunRecord, holder: RunRecord): WithdrawnWork | null {
    const { control, takenOverBy } = dependency.operator;
    if (control === 'rejected') return { is: 'rejected', dependency };
    if (isTakenBack(dependency)) return isUndoneBy(holder.after, dependency) ? null : { is: 'rejected', dependency };
    const inherited = control === 'merged' ? null : within(dependency);
    if (inherited?.is === 'rejected' || inherited?.is === 'halted') return inherited;
    if (inherited) return { is: 'being_mended', dependency };
    // What keeps it from landing by itself must also keep it from landing inside a later run.
    if (control === 'stopped' || (control === 'paused' && takenOverBy === null)) return { is: 'halted', dependency };
    if (!wasSentBack(holder, dependency)) return null;
    if (!isFinished(dependency)) return { is: 'being_mended', dependency };
    return holder.merge.included.includes(dependency.head) ? null : { is: 'mended', dependency };
  }

  return within(run);
}

export const mayDeliver = (c: RunAmongOthers): boolean => passesGate(c.run) && withdrawnWork(c) === null;

/** Why the pushed head may be merged. Null once a rework is owed, or a stop, stricter settings or an earlier run withdraw it. */
export function publishedBasis(c: RunAmongOthers): Basis | null {
  return c.run.forge.published === c.run.head && !isGivenUp(c.run) && mayDeliver(c) ? basisOf(c.run) : null;
}

export function holdFor({ is, dependency }: WithdrawnWork): HoldReason {
  if (is === 'rejected')
    return question(
      'dependency_rejected',
      `This run holds the work of "${dependency.title}", which ${whatBecameOf(dependency)}, so it cannot land. Rerun it without that work, or ${isTakenBack(dependency) ? 'put that work back' : 'reject it too'}.`,
    );
  const { control, takenOverBy } = dependency.operator;
  const state = lowerFirst(STATE_LABELS[statusOf(dependency).state]);
  const why = takenOverBy === null ? 'was sent back or changed by hand' : 'has been taken over';
  const detail =
    is === 'halted'
      ? `This run holds the work of "${dependency.title}", which was ${control}. It waits until that run is resumed.`
      : `Work that this run holds ${why}. It waits for "${dependency.title}" (${state}), and then takes in the mended work.`;
  return { state: 'waiting', reason: 'dependency', detail };
}

function describeFlaggedWork(dependency: RunRecord): FlaggedWork | [] {
  const { id, title } = dependency;
  // The holder's checks run on this work too, and it is flagged itself if it has none.
  const madeUpFor: FlagCode[] = commandsAtHead(dependency).length === 0 ? ['unverified'] : [];
  const codes = [...new Set(flagsOf(dependency).map(({ code }) => code))].filter((code) => !madeUpFor.includes(code));
  // Whether failing old tests may land is for the settings of the run that lands them.
  const isUnfit = unattendedObstacle(dependency, [...madeUpFor, 'old_tests_fail']) !== null;
  const obstacle = isUnfit ? `it holds the work of "${title}", which may not land unattended` : null;
  return codes.length > 0 ? { id, title, codes, obstacle } : [];
}

/**
 * Records the flags of the unmerged work that the run holds, or is `takingIn`. Once a run has left the commit that is
 * held, its flags are about another, so the last record stands.
 */
export function noteFlaggedWork(c: Recorder, takingIn: RunRecord[] = []): void {
  const { after, merge } = c.run;
  const flaggedWork = after.map(c.world.run).flatMap((dependency) => {
    const { state } = statusOf(dependency);
    if (state === 'merged') return [];
    const holdsHead = merge.included.includes(dependency.head) || takingIn.some(({ id }) => id === dependency.id);
    if (state === 'ready' && holdsHead) return describeFlaggedWork(dependency);
    return merge.flaggedWork.filter(({ id }) => id === dependency.id);
  });
  if (JSON.stringify(flaggedWork) !== JSON.stringify(merge.flaggedWork))
    c.emit({ type: 'flagged_work_noted', flaggedWork });
}
