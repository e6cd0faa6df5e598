import type { Roster, SandboxSetting } from '@countersign/shared';
import type { AbridgedRun } from './abridged.ts';
import type { RunRecord } from './run.ts';
import type { SharedFacts } from './streams.ts';

/** Known costs, and what is assumed for tokens with no known price. */
export interface Spend {
  usd: number;
  assumedUsd: number;
}

/** All that one run's decision knows of anything outside that run. */
export interface World {
  now: number;
  roster: Roster;
  shared: SharedFacts;
  /** Live calls of other runs, by agent. */
  busy: Record<string, number>;
  /** Why this run may not start a step now, such as that every slot is taken. */
  blockedBy: string | null;
  shuttingDown: boolean;
  /** Set while the day's money is spent. `assumedUsd` of that stands for tokens with no known price. */
  dailyLimit: { usd: number; assumedUsd: number; until: string } | null;
  hasDailyLimit: boolean;
  /** Set while the run's batch has spent its limit. */
  batchLimit: { usd: number; assumedUsd: number } | null;
  /** `usableSince` is when the server's sandbox last began to work or was turned off; 0 if neither has happened. */
  sandbox: { setting: SandboxSetting; usableSince: number };
  /** Another run, such as one that this run comes after. */
  run(id: string): RunRecord;
  /** This repository's runs that may have a place in its merge queue, abridged. `policy/merge-order.ts` orders them. */
  mergeQueue(): AbridgedRun[];
  /** The runs, of any repository, whose pull request is open. */
  openPullRequests(): AbridgedRun[];
  /** A hash and a glob matcher. Both are pure, but built on libraries that the core does not import. */
  digest(text: string): string;
  matches(path: string, globs: string[]): boolean;
}

export const isoTime = (ms: number): string => new Date(ms).toISOString();

export const movedTime = (time: string, byMs: number): string => isoTime(Date.parse(time) + byMs);
