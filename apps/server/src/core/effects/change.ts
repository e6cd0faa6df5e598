import type { Action, Statement } from '@countersign/shared';
import { clip, formatList } from '@countersign/shared/wording';
import type { StampedEvent } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';
import type { StampedSharedEvent } from '../model/streams.ts';
import type { Snapshot } from '../scheduling/snapshot.ts';

/** The difference that one action makes. */
export interface Change {
  action: Action;
  /** Of the action's own decision. */
  events: StampedEvent[];
  sharedEvents: StampedSharedEvent[];
  before: RunRecord;
  /** Once the steps that it cancelled have ended, and every run has had its turn. */
  after: RunRecord;
  /** As `after`, if nothing made it queue and it were neither stopped nor paused. */
  next: RunRecord;
  worldBefore: Snapshot;
  worldAfter: Snapshot;
}

export const note = (text: string): Statement => ({ text, warns: false });
export const warning = (text: string): Statement => ({ text, warns: true });

const MOST_NAMED = 5;

export function listSome(names: string[]): string {
  const rest = names.length - MOST_NAMED;
  return formatList(rest > 1 ? [...names.slice(0, MOST_NAMED), `${rest} more`] : names);
}

export const titlesOf = (runs: RunRecord[]): string => listSome(runs.map(({ title }) => `"${clip(title, 80)}"`));
