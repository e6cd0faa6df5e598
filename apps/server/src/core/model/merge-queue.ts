// The merge queue keeps no state of its own: it is read off these facts of each run.
import type { CheckResult, QueueDeparture, TakenBack } from '@countersign/shared';
import type { FailedTree } from './jobs.ts';
import type { PlacedHead } from './results.ts';

/** A run as it was when its group was formed. New settings or new work begin a new series, and so end the group. */
export interface GroupMember {
  id: string;
  head: string;
  series: number;
}

/** Merges a group onto its base and checks the result. It moves no branch, so it can be cancelled at any moment. */
export interface CombineOrder {
  kind: 'combine';
  into: string;
  /** In order. The first is the run whose step it is. */
  members: GroupMember[];
}

/** Moves the base branch to a combination that has passed. Safe to repeat. */
export interface LandOrder {
  kind: 'land';
  into: string;
  from: string;
  to: string;
  members: GroupMember[];
  /** The members' heads, and those of earlier runs that they hold. */
  placed: PlacedHead[];
}

export type GroupOrder = CombineOrder | LandOrder;

/** What a run merges into its branch to catch up with the base. `commit` is `tip`, or has the same files. */
export interface BaseToFollow {
  tip: string;
  commit: string;
}

export interface Departure extends QueueDeparture {
  follow: BaseToFollow | null;
  /** The run has yet to act on it: to catch up with the base, or to have its question answered. */
  isPending: boolean;
}

/** Checks that another run's step ran on a group that held this run's head. */
export interface GroupChecks {
  runId: string;
  stepId: string;
  head: string;
  size: number;
  checks: CheckResult[];
  at: string;
}

/** What has become of a merged run's change on its base branch. */
export interface LandingFate {
  /** The latest commit that brought it there. */
  landedAs: string;
  /** Set while it is no longer there. With no `revertedBy`, the branch was reset or rewritten. */
  takenBack: { revertedBy: string | null } | null;
}

export interface QueueFacts {
  /** Set while the run is in the queue. */
  queuedAt: string | null;
  /** Its `queuedAt` before it left to resolve a conflict. Runs that touch the same files wait for it to land. */
  turnSince: string | null;
  /** What the run changes, as of its latest scan. Null if that is unknown, or too many to list. */
  files: string[] | null;
  /** The step at which its group failed, until the run that broke that group is known not to be this one. */
  suspectOf: string | null;
  departure: Departure | null;
  groupChecks: GroupChecks[];
  /** What has failed the merge queue's check, since the checks' settings last changed. */
  failedTrees: FailedTree[];
  /** The run whose step is putting this run's work on the base, until the outcome is known. */
  landingBy: string | null;
  /** Each commit that was about to land one of its heads. Whether it did is read from the base branch. */
  candidates: { head: string; commit: string }[];
  /** The latest landing ended with no word on whether the branch moved. */
  mayHaveLanded: boolean;
  landedAs: string | null;
  takenBack: TakenBack | null;
  /** Someone put its change on the base although the head had not passed the gate. */
  landedUnpassed: boolean;
  /** It is on the base's upstream, and the local branch had not followed. */
  isOnlyUpstream: boolean;
}
