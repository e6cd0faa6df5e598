import type { MachineSettings, Roster } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import type { SharedFacts } from '../model/streams.ts';
import type { Spend, World } from '../model/world.ts';

/** All the runs of a server, and what they share, at one instant. */
export interface Snapshot extends Pick<World, 'now' | 'run' | 'digest' | 'matches' | 'sandbox'> {
  settings: Roster & Pick<MachineSettings, 'concurrency' | 'dailyUsd'>;
  shared: SharedFacts;
  /** What the server's local day has cost so far, what is assumed for its unpriced tokens, and when it ends. */
  today: Spend & { endsAt: number };
  spentByBatch(name: string): Spend;
  shuttingDown: boolean;
  /** The runs that something other than an operator can move, in order of arrival. */
  active: RunRecord[];
  /** Those of them that hold a slot. */
  working: RunRecord[];
  /** Ids of the runs that come directly after this one, and are neither merged nor rejected. */
  dependantsOf(id: string): string[];
}
