import { type RunRecord, type Submission, sameRepository } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';
import { isIntakePaused } from '../model/streams.ts';
import type { Snapshot } from './snapshot.ts';
import { holdsSlot, isQueued, isWorkingUnattended } from './standing.ts';

const PAUSED = 'All new work is paused.';
/** In a longer queue, a pause is not written into the log of each run that was waiting already. */
const MOST_TOLD_OF_PAUSE = 100;

export const hasFreeSlot = ({ shuttingDown, shared, working, settings }: Snapshot): boolean =>
  !shuttingDown && !isIntakePaused(shared) && working.length < settings.concurrency;

/** Why the run may not start a step. While other runs are queued, it needs to be offered the slot. */
export function whyNoSlot(snapshot: Snapshot, run: Submission | RunRecord, isOffered: boolean): string | null {
  const { active, working } = snapshot;
  if (snapshot.shuttingDown) return 'The server is shutting down. The run goes on when it next starts.';
  if (isIntakePaused(snapshot.shared) && !isNotToldOfPause(active, run)) return PAUSED;
  if (working.some(({ id }) => id === run.id)) return null;
  const rival = working.find((other) => scopesOverlap(run, other));
  if (rival) return `Its scope overlaps that of "${rival.title}", which is at work.`;
  const holder = scopeHolder(active, run);
  if (holder) return `Its scope overlaps that of "${holder.title}", which has yet to land.`;
  const isNext = isOffered || active.count('queued') === active.list('queued', [run.id]).length;
  return isNext && hasFreeSlot(snapshot) ? null : 'Waiting for a free slot.';
}

function isNotToldOfPause(active: Snapshot['active'], run: Submission | RunRecord): boolean {
  if (active.count('queued') <= MOST_TOLD_OF_PAUSE || !('flow' in run) || !isQueued(run)) return false;
  return !holdsSlot(run) && statusOf(run).detail !== PAUSED;
}

/**
 * The run that will land work in this run's scope, which this one should start from. Only a run that has yet to start
 * waits for one, so no two can wait for each other.
 */
function scopeHolder(active: Snapshot['active'], run: Submission | RunRecord): RunRecord | undefined {
  if (!run.request.scope?.length || ('steps' in run && (isWorkingUnattended(run) || run.steps.some(isAgentStep))))
    return;
  return active.list('claimingScope').find((other) => scopesOverlap(run, other));
}

/** A glob's folders up to its first wildcard. Two scopes can share a file only if one such prefix starts the other. */
function fixedPrefix(pattern: string): string[] {
  const parts = pattern
    .normalize()
    .split('/')
    .filter((part) => part !== '' && part !== '.');
  const wild = parts.findIndex((part) => /[*?[{|\\]|[@+!]\(/.test(part));
  return wild < 0 ? parts : parts.slice(0, wild);
}

const isStartOf = (short: string[], long: string[]): boolean => short.every((part, index) => part === long[index]);

/** Cached, as each scope is compared with many others. */
const prefixesByScope = new WeakMap<string[], string[][]>();

function prefixesOf(scope: string[]): string[][] {
  const prefixes = prefixesByScope.get(scope) ?? scope.map(fixedPrefix);
  prefixesByScope.set(scope, prefixes);
  return prefixes;
}

export function scopesOverlap(a: Submission, b: Submission): boolean {
  if (!a.request.scope || !b.request.scope || !sameRepository(a, b)) return false;
  const theirs = prefixesOf(b.request.scope);
  return prefixesOf(a.request.scope).some((ours) =>
    theirs.some((other) => isStartOf(ours, other) || isStartOf(other, ours)),
  );
}
