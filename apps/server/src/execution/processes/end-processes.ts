import { setTimeout as sleep } from 'node:timers/promises';
import { clock } from '../clock.ts';
import { type ProcessId, type ProcessRow, type ProcessTable, processTable } from './table.ts';

/**
 * Every process of a step inherits this variable, so it can be found even after it leaves its process group and its
 * parent dies.
 */
export const MARKER_VARIABLE = 'COUNTERSIGN_STEP';

export interface ProcessesToEnd {
  marker: string;
  /**
   * The process that was started, which leads its own process group. `started` guards against a reused pid; it can be
   * left out for a child of this process.
   */
  root: { pid: number; started?: string } | null;
  /** The root started moments ago, so processes with lower pids need not be examined. */
  recent?: boolean;
  /**
   * The root is bubblewrap. It gets no TERM, as it would then kill everything inside at once, with no time to clean up.
   */
  confined?: boolean;
}

const GRACE_MS = 3000;
/** A process that outlasts KILL is stuck in the kernel, and will never run its own code again. */
const GIVE_UP_MS = GRACE_MS + 10_000;
const SLOWEST_POLL_MS = 50;

const nameOf = ({ pid, started }: ProcessId): string => `${pid}@${started}`;

/** Parents come before their children. */
function select(rows: ProcessRow[], { marker, root }: ProcessesToEnd, known: Set<string>): ProcessRow[] {
  const leader = rows.find(({ pid }) => pid === root?.pid);
  // The root's pid may have been reused. Its group counts as ours only if its leader still has the recorded start time.
  const group = root?.started === undefined || leader?.started === root.started ? root?.pid : undefined;
  const isOurs = (row: ProcessRow): boolean =>
    row.group === group || known.has(nameOf(row)) || row.environmentIncludes(`${MARKER_VARIABLE}=${marker}`);
  const ours = rows.filter((row) => row.pid !== process.pid && isOurs(row));
  const pids = new Set(ours.map(({ pid }) => pid));
  const found = new Set(ours.filter(({ parent }) => !pids.has(parent)));
  for (const { pid } of found) for (const row of rows) if (row.parent === pid) found.add(row);
  return [...found];
}

/** The processor time of the living processes of the step that has `marker`. */
export async function cpuTimeOf(marker: string): Promise<number> {
  return select(await processTable.list(), { marker, root: null }, new Set()).reduce((sum, row) => sum + row.cpuMs, 0);
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended, or has become another user's and is beyond reach.
  }
}

/** Bubblewrap is two processes: one outside the sandbox, and its child inside. */
const isBubblewrap = ({ pid, parent }: ProcessRow, { confined, root }: ProcessesToEnd): boolean =>
  confined === true && (pid === root?.pid || parent === root?.pid);

/**
 * Ends a process and all that it started: TERM, then KILL after three seconds. What a process starts after its TERM is
 * taken for its clean-up, and gets none. Resolves once they are dead.
 */
export async function endProcesses(target: ProcessesToEnd, table: ProcessTable = processTable): Promise<void> {
  const began = clock.now();
  const known = new Set<string>();
  const signalled = new Set<string>();
  for (let pause = 1; clock.now() - began < GIVE_UP_MS; pause = Math.min(pause * 2, SLOWEST_POLL_MS)) {
    const alive = select(await table.list(target.recent ? target.root?.pid : undefined), target, known);
    if (alive.length === 0) return;
    const cleaningUp = new Set<number>();
    for (const row of alive) {
      known.add(nameOf(row));
      if (clock.now() - began >= GRACE_MS) signal(row.pid, 'SIGKILL');
      else if (signalled.has(nameOf(row)) || cleaningUp.has(row.parent)) cleaningUp.add(row.pid);
      else if (!isBubblewrap(row, target)) {
        signalled.add(nameOf(row));
        signal(row.pid, 'SIGTERM');
      }
    }
    await sleep(pause);
  }
}
