import type { RunChange } from '../decision/draft.ts';
import type { RunRecord } from '../model/run.ts';
import { concernsMergeQueue } from '../model/status.ts';
import { idsFarBackInQueue } from './merge-line.ts';
import { hasFreeSlot, whyNoSlot } from './slots.ts';
import type { Snapshot } from './snapshot.ts';
import { claimsScope, holdsSlot, isQueued } from './standing.ts';
import { liveCallsByAgent } from './world.ts';

/** When a scope passes to another run, only this many of those that wait for it update their reason to name that run. */
const MOST_NEW_REASONS = 20;

/** What a run knew when it was last offered a slot. */
interface Offer {
  blockedBy: string | null;
  busy: Record<string, number>;
}

/** Offers each free slot down the line of queued runs, passing over those that would decline it as they did before. */
export class SlotOffers {
  /** The last offer to each run. It is forgotten when the run changes, as the run may then answer differently. */
  private readonly offers: Map<string, Offer>;
  /** For each repository, the number of the last slot that it was given. */
  private readonly lastServed: Map<string, number>;
  private slotsGiven: number;
  /** Who is yet to be considered: some runs, or every queued one. */
  private pending: Set<string> | 'all' = 'all';
  /** The runs that are left in the present pass down the queue. */
  private line: IterableIterator<RunRecord> = [].values();
  private farBack = new Set<string>();
  private newReasons = 0;
  /** The run whose answer to an offer is awaited. */
  private answering: string | null = null;

  /** With `original`, a copy that would make the same offers. */
  constructor(original?: SlotOffers) {
    this.offers = new Map(original?.offers);
    this.lastServed = new Map(original?.lastServed);
    this.slotsGiven = original?.slotsGiven ?? 0;
  }

  /** The run may answer differently now. */
  forget(id: string): void {
    this.offers.delete(id);
    if (this.pending !== 'all') this.pending.add(id);
  }

  forgetAll(): void {
    this.offers.clear();
    this.pending = 'all';
  }

  noteChange({ before, run, events }: RunChange): void {
    if (!isQueued(run)) this.offers.delete(run.id);
    else if (run.id !== this.answering) this.forget(run.id);
    if (events.some((event) => event.type === 'state_change' && event.to === 'running'))
      this.lastServed.set(run.repoId, ++this.slotsGiven);
    // A slot, a scope or an agent may be what the others were waiting for.
    const isFreed = events.some(({ type }) => type === 'step_finished');
    if (isFreed || holdsSlot(before) !== holdsSlot(run) || claimsScope(before) !== claimsScope(run))
      this.pending = 'all';
  }

  /** The id of the next run to offer a slot to. Null if no slot is free, or no run is worth asking. */
  next(snapshot: Snapshot): string | null {
    this.answering = null;
    if (!hasFreeSlot(snapshot)) return null;
    if (this.pending === 'all' || this.pending.size > 0) this.lineUp(snapshot);
    const busy = liveCallsByAgent(snapshot.working);
    for (let run = this.nextInLine(); run; run = this.nextInLine()) {
      if (this.farBack.has(run.id)) continue;
      const offer = { busy, blockedBy: whyNoSlot(snapshot, run, true) };
      if (!isQueued(snapshot.abridged(run.id)) || !this.mayAnswerDifferently(run, offer)) continue;
      this.offers.set(run.id, offer);
      this.answering = run.id;
      return run.id;
    }
    return null;
  }

  /** Returning from a `for…of` would close the iterator, which the next call goes on with. */
  private nextInLine(): RunRecord | undefined {
    return this.line.next().value;
  }

  private lineUp(snapshot: Snapshot): void {
    const { active } = snapshot;
    const ids =
      this.pending === 'all' ? undefined : new Set([...this.pending, ...Array.from(this.line, ({ id }) => id)]);
    this.line = active.inLineOrder(this.lastServed, ids);
    this.farBack = idsFarBackInQueue(snapshot, active.list('aroundMergeQueue', ids));
    this.pending = new Set();
    this.newReasons = 0;
  }

  private mayAnswerDifferently(run: RunRecord, { blockedBy, busy }: Offer): boolean {
    const last = this.offers.get(run.id);
    if (!last || concernsMergeQueue(run)) return true;
    if (blockedBy !== null) return blockedBy !== last.blockedBy && ++this.newReasons <= MOST_NEW_REASONS;
    return last.blockedBy !== null || Object.entries(last.busy).some(([agent, calls]) => (busy[agent] ?? 0) < calls);
  }
}
