// Knows what each reproduction really did at each head, and who really disputed it.
import assert from 'node:assert/strict';
import type { WaiverOracle } from './waiver-oracle.ts';

export class ReproductionOracle {
  /** By the finding's id. */
  private readonly runs = new Map<string, { head: string; outcome: string }[]>();
  private readonly disputed = new Set<string>();
  /** Disputed findings that a reviewer has since called resolved. */
  private readonly agreed = new Set<string>();
  private readonly setAside = new Set<string>();

  constructor(private readonly waivers: WaiverOracle) {}

  ran(id, head, outcome) {
    const earlier = this.runs.get(id) ?? [];
    assert.ok(earlier.length === 0 || earlier[0].outcome === 'fails', `${id} showed nothing, and is run again`);
    this.runs.set(id, [...earlier, { head, outcome }]);
  }

  answered({ disputes = [], resolves = [] }) {
    for (const id of disputes) this.disputed.add(id);
    for (const id of resolves) if (this.disputed.has(id)) this.agreed.add(id);
  }

  /** Whether the finding was reproduced, and has not been seen to pass since. */
  private fails(id) {
    const runs = this.runs.get(id) ?? [];
    return runs[0]?.outcome === 'fails' && runs.at(-1).outcome !== 'passes';
  }

  /** Whether this closed round may have been lost to a reproduction alone. */
  explains({ passed, head }) {
    return !passed && [...this.runs].some(([id, runs]) => this.fails(id) && runs.at(-1).head === head);
  }

  /** After every decision. */
  check({ review: { findings } }, events) {
    for (const event of events) {
      if (event.type === 'clearance' && event.covers !== 'checks')
        for (const { id, status } of findings) if (status === 'accepted') this.setAside.add(id);
      if (event.type !== 'round_closed') continue;
      for (const id of event.resolved) assert.ok(!this.fails(id), `${id} was resolved while its reproduction fails`);
      for (const id of event.withdrawn ?? []) {
        assert.ok(this.agreed.has(id), `${id} was withdrawn without a dispute that a reviewer agreed with`);
        this.setAside.add(id);
      }
    }
  }

  checkGate({ head, review: { findings } }) {
    for (const { id, text, reproduce } of findings) {
      if (!reproduce || this.setAside.has(id) || this.waivers.wasEverWaived(text)) continue;
      const runs = this.runs.get(id) ?? assert.fail(`the reproduction of ${id} was never run`);
      if (runs[0].outcome === 'fails')
        assert.deepEqual(runs.at(-1), { head, outcome: 'passes' }, `${id} is not mended`);
    }
  }
}
