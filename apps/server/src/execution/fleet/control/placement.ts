import type { Stay } from './stays.ts';
import type { Member, Presence } from './workers.ts';

export interface Candidate extends Pick<Member, 'name' | 'instance' | 'agents' | 'slots' | 'draining'> {
  presence: Presence;
  /** The steps that it has. */
  load: number;
}

export interface Need {
  /** Null for a step of git or checks, which any worker can do. */
  agent: string | null;
  /** It leaves the worktree as it found it, so it can run away from the run's worker. */
  onlyReads: boolean;
}

export type Placement =
  /** `moves`: the worker holds the run from now on. */
  { is: 'placed'; worker: Candidate; moves: boolean } | { is: 'waiting'; why: string };

const hasRoom = ({ presence, load, slots }: Candidate): boolean => presence === 'online' && load < slots;

/** The worker that holds the run, unless it can no longer. One that is draining first sees uncommitted work committed. */
export function holderOf(stay: Stay | null, workers: Candidate[]): Candidate | null {
  const holder = workers.find(({ name }) => name === stay?.worker);
  if (!stay || !holder || stay.lost || holder.presence === 'offline') return null;
  return holder.draining && !stay.unsettled ? null : holder;
}

export function place({ agent, onlyReads }: Need, stay: Stay | null, workers: Candidate[]): Placement {
  const canRun = ({ agents }: Candidate): boolean => agent === null || agents.includes(agent);
  const holder = holderOf(stay, workers);
  if (holder && canRun(holder)) {
    if (hasRoom(holder)) return { is: 'placed', worker: holder, moves: false };
    const lacking = holder.presence === 'online' ? 'to have a free slot' : 'to check in';
    return { is: 'waiting', why: `Waiting for the worker "${holder.name}" ${lacking}.` };
  }

  const able = workers.filter((worker) => worker.presence === 'online' && !worker.draining && canRun(worker));
  const hasLostIt = ({ name }: Candidate): number => Number(stay?.lost === true && stay.worker === name);
  // A worker with more agents spares the run a move later on.
  const [worker] = able
    .filter(hasRoom)
    .sort(
      (a, b) => hasLostIt(a) - hasLostIt(b) || b.agents.length - a.agents.length || a.load / a.slots - b.load / b.slots,
    );
  if (worker) return { is: 'placed', worker, moves: !(holder && onlyReads) };
  if (able.length > 0) return { is: 'waiting', why: 'Waiting for a worker to have a free slot.' };
  return { is: 'waiting', why: `Waiting for a worker${agent === null ? '' : ` that has the agent ${agent}`}.` };
}

/** Whether waiting is in vain: the fleet is at work, and no worker of it, present or not, has the agent. */
export function nobodyHas(agent: string, workers: Candidate[]): boolean {
  const inService = workers.filter(({ draining }) => !draining);
  return (
    inService.some(({ presence }) => presence === 'online') && !workers.some(({ agents }) => agents.includes(agent))
  );
}
