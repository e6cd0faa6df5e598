import type { MachineSettings, Roster } from '@countersign/shared';
import type { AbridgedRun } from '../model/abridged.ts';
import type { RunRecord } from '../model/run.ts';
import type { SharedFacts } from '../model/streams.ts';
import type { Spend, World } from '../model/world.ts';
import type { RunGroups } from './run-groups.ts';

/** All the runs of a server, and what they share, at one instant. */
export interface Snapshot extends Pick<World, 'now' | 'run' | 'digest' | 'matches' | 'sandbox'> {
  settings: Roster & Pick<MachineSettings, 'concurrency' | 'dailyUsd' | 'fleet'>;
  shared: SharedFacts;
  /** What the server's local day has cost so far, what is assumed for its unpriced tokens, and when it ends. */
  today: Spend & { endsAt: number };
  spentByBatch(name: string): Spend;
  shuttingDown: boolean;
  /** The runs that something other than an operator can move. */
  active: RunGroups;
  /** Those of them that hold a slot. */
  working: RunRecord[];
  /** As `run`, but a long task that waits is not read again. */
  abridged(id: string): AbridgedRun;
  /** Ids of the runs that come directly after this one, and are neither merged nor rejected. */
  dependantsOf(id: string): string[];
}
