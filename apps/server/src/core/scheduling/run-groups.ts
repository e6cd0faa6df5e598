import { type AbridgedRun, abridge } from '../model/abridged.ts';
import { owedCleanUp } from '../model/clean-up.ts';
import type { RunRecord } from '../model/run.ts';
import { concernsMergeQueue, isActive, wakeTime } from '../model/status.ts';
import { type Arrived, SlotLine } from './slot-line.ts';
import { claimsScope, holdsSlot, isQueued } from './standing.ts';

/** What is asked about the active runs so often that going through them all would cost more than the answer. */
const GROUPS = {
  all: () => true,
  working: holdsSlot,
  queued: isQueued,
  claimingScope: claimsScope,
  aroundMergeQueue: concernsMergeQueue,
  withOpenPullRequest: (run) => run.forge.pullRequest?.state === 'open',
  owedCleanUp: (run) => owedCleanUp(run) !== null,
} satisfies Record<string, (run: RunRecord) => boolean>;

export type GroupName = keyof typeof GROUPS;

const GROUP_NAMES = Object.keys(GROUPS) as GroupName[];

/** The runs that something other than an operator can move. Only those that hold a slot are kept whole. */
export class RunGroups {
  private readonly groups: Record<GroupName, Map<string, Arrived>>;
  private readonly line: SlotLine;
  private readonly wakeTimes: Map<string, number>;
  private arrivals: number;

  /** With `original`, a copy that can be changed without changing that. */
  constructor(original?: RunGroups) {
    const groups = GROUP_NAMES.map((name) => [name, new Map(original?.groups[name])]);
    this.groups = Object.fromEntries(groups);
    this.line = new SlotLine(original?.line);
    this.wakeTimes = new Map(original?.wakeTimes);
    this.arrivals = original?.arrivals ?? 0;
  }

  /** Takes in a run's latest version, and lets go of one that is no longer active. */
  put(run: RunRecord): void {
    const arrival = this.groups.all.get(run.id)?.arrival ?? ++this.arrivals;
    const member = isActive(run) || holdsSlot(run) ? { arrival, run: holdsSlot(run) ? run : abridge(run) } : null;
    const inLine = this.groups.queued.get(run.id);
    if (inLine) this.line.remove(inLine);
    if (member && isQueued(run)) this.line.add(member);
    for (const name of GROUP_NAMES) {
      if (member && GROUPS[name](run)) this.groups[name].set(run.id, member);
      else this.groups[name].delete(run.id);
    }
    const time = member && wakeTime(run);
    if (time === null) this.wakeTimes.delete(run.id);
    else this.wakeTimes.set(run.id, time);
  }

  find(id: string): AbridgedRun | undefined {
    return this.groups.all.get(id)?.run;
  }

  /** In order of arrival. With `ids`, only those of the group that have one of them. */
  list(name: GroupName, ids?: Iterable<string>): AbridgedRun[] {
    const group = this.groups[name];
    const members = ids ? [...ids].flatMap((id) => group.get(id) ?? []) : [...group.values()];
    return members.sort((a, b) => a.arrival - b.arrival).map(({ run }) => run);
  }

  /** The queued runs in the order in which they get a slot. With `ids`, only those that have one of them. */
  inLineOrder(lastServed: ReadonlyMap<string, number>, ids?: Iterable<string>): Generator<AbridgedRun> {
    const line = ids ? new SlotLine() : this.line;
    for (const member of [...(ids ?? [])].flatMap((id) => this.groups.queued.get(id) ?? [])) line.add(member);
    return line.inOrder(this.list('working'), lastServed);
  }

  count(name: GroupName): number {
    return this.groups[name].size;
  }

  /** Those whose wait for a time is over. */
  dueAt(now: number): AbridgedRun[] {
    const due = [...this.wakeTimes].filter(([, time]) => time <= now).map(([id]) => id);
    return this.list('all', due);
  }

  nextWakeTime(): number {
    let soonest = Infinity;
    for (const time of this.wakeTimes.values()) soonest = Math.min(soonest, time);
    return soonest;
  }
}
