import type { KnownWorker, RunLocation } from '../../../store/fleet-store.ts';
import type { Presence } from './worker-registry.ts';

export interface WorkerCandidate extends Pick<KnownWorker, 'name' | 'instance' | 'agents' | 'slots' | 'draining'> {
  presence: Presence;
  /** How many steps it has now. */
  load: number;
}

export interface StepNeeds {
  /** Null for a step of git or checks, which any worker can do. */
  agent: string | null;
  /** The step changes no file, so it can run on another worker without moving the run. */
  onlyReads: boolean;
}

export type Placement =
  /** `moves`: the worker holds the run from now on. */
  { is: 'placed'; worker: WorkerCandidate; moves: boolean } | { is: 'waiting'; why: string };

const hasFreeSlot = ({ presence, load, slots }: WorkerCandidate): boolean => presence === 'online' && load < slots;

/**
 * The worker that has the run's worktree, or null if the run must move. A draining worker keeps a run until its
 * uncommitted work is committed.
 */
export function currentWorkerOf(location: RunLocation | null, workers: WorkerCandidate[]): WorkerCandidate | null {
  const current = workers.find(({ name }) => name === location?.worker);
  if (!location || !current || location.lostStep || current.presence === 'offline') return null;
  return current.draining && !location.hasUncommittedWork ? null : current;
}

export function place(
  { agent, onlyReads }: StepNeeds,
  location: RunLocation | null,
  workers: WorkerCandidate[],
): Placement {
  const canRun = ({ agents }: WorkerCandidate): boolean => agent === null || agents.includes(agent);
  const current = currentWorkerOf(location, workers);
  if (current && canRun(current)) {
    if (hasFreeSlot(current)) return { is: 'placed', worker: current, moves: false };
    const lacking = current.presence === 'online' ? 'to have a free slot' : 'to check in';
    return { is: 'waiting', why: `Waiting for the worker "${current.name}" ${lacking}.` };
  }

  const able = workers.filter((worker) => worker.presence === 'online' && !worker.draining && canRun(worker));
  const lostThisRun = ({ name }: WorkerCandidate): number =>
    Number(location?.lostStep === true && location.worker === name);
  // A worker with more agents spares the run a move later on.
  const [worker] = able
    .filter(hasFreeSlot)
    .sort(
      (a, b) =>
        lostThisRun(a) - lostThisRun(b) || b.agents.length - a.agents.length || a.load / a.slots - b.load / b.slots,
    );
  if (worker) return { is: 'placed', worker, moves: !(current && onlyReads) };
  if (able.length > 0) return { is: 'waiting', why: 'Waiting for a worker to have a free slot.' };
  return { is: 'waiting', why: `Waiting for a worker${agent === null ? '' : ` that has the agent ${agent}`}.` };
}

/** Whether waiting for the agent is pointless: some worker is online, and no known worker, online or not, has it. */
export function noWorkerHas(agent: string, workers: WorkerCandidate[]): boolean {
  const inService = workers.filter(({ draining }) => !draining);
  return (
    inService.some(({ presence }) => presence === 'online') && !workers.some(({ agents }) => agents.includes(agent))
  );
}
