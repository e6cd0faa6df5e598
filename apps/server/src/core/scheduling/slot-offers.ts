import type { RunChange } from '../decision/draft.ts';
import type { RunRecord } from '../model/run.ts';
import { concernsMergeQueue } from '../model/status.ts';
import { farBackOf } from './merge-line.ts';
import { hasFreeSlot, whyNoSlot } from './slots.ts';
import type { Snapshot } from './snapshot.ts';
import { claimsScope, holdsSlot, isQueued } from './standing.ts';
import { liveCallsByAgent } from './world.ts';

/** When a scope passes from one run to another, so many of the runs that wait for it are asked to name the new one. */
const MOST_TOLD = 20;

/** What a run knew when it was last offered a slot. */
interface Offer {
  blockedBy: string | null;
  busy: Record<string, number>;
}

/** Offers each free slot down the line of queued runs, passing over those that would decline it as they did before. */
export class SlotOffers {
  /** To the runs that have had no reason of their own to answer differently since. */
  private readonly offers: Map<string, Offer>;
  /** For each repository, the number of the last slot that it was given. */
  private readonly lastServed: Map<string, number>;
  private slotsGiven: number;
  /** Who is yet to be considered: some runs, or every queued one. */
  private pending: Set<string> | 'all' = 'all';
  /** Those being considered. */
  private line: IterableIterator<RunRecord> = [].values();
  private farBack = new Set<string>();
  private told = 0;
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

  /** The id of the run to offer a slot to, if there is one of each. */
  next(snapshot: Snapshot): string | null {
    this.answering = null;
    if (!hasFreeSlot(snapshot)) return null;
    if (this.pending === 'all' || this.pending.size > 0) this.lineUp(snapshot);
    const busy = liveCallsByAgent(snapshot.working);
    for (let run = this.nextInLine(); run; run = this.nextInLine()) {
      if (this.farBack.has(run.id)) continue;
      const offer = { busy, blockedBy: whyNoSlot(snapshot, run, true) };
      if (!isQueued(snapshot.abridged(run.id)) || !this.isNews(run, offer)) continue;
      this.offers.set(run.id, offer);
      this.answering = run.id;
      return run.id;
    }
    return null;
  }

  /** `for…of` would end the line when it is left. */
  private nextInLine(): RunRecord | undefined {
    return this.line.next().value;
  }

  private lineUp(snapshot: Snapshot): void {
    const { active } = snapshot;
    const ids =
      this.pending === 'all' ? undefined : new Set([...this.pending, ...Array.from(this.line, ({ id }) => id)]);
    this.line = active.inLineOrder(this.lastServed, ids);
    this.farBack = farBackOf(snapshot, active.list('aroundMergeQueue', ids));
    this.pending = new Set();
    this.told = 0;
  }

  private isNews(run: RunRecord, { blockedBy, busy }: Offer): boolean {
    const last = this.offers.get(run.id);
    if (!last || concernsMergeQueue(run)) return true;
    if (blockedBy !== null) return blockedBy !== last.blockedBy && ++this.told <= MOST_TOLD;
    return last.blockedBy !== null || Object.entries(last.busy).some(([agent, calls]) => (busy[agent] ?? 0) < calls);
  }
}
