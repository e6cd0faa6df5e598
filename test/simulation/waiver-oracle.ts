// Knows, by their words, which findings were really waived or dismissed, and what each rejection really rests on.
import assert from 'node:assert/strict';

export class WaiverOracle {
  private readonly waived = new Set<string>();
  private readonly dismissed = new Set<string>();
  private readonly everDismissed = new Set<string>();
  /** By the reviewer's step. */
  private readonly grounds = new Map<string, string[]>();

  answered(stepId, { grounds, dismisses = [] }) {
    if (grounds) this.grounds.set(stepId, grounds);
    for (const text of dismisses) for (const known of [this.dismissed, this.everDismissed]) known.add(text);
  }

  operatorWaived(run, ids) {
    for (const { id, text } of run.review.findings) if (ids.includes(id)) this.waived.add(text);
  }

  rulingsVoided() {
    this.dismissed.clear();
  }

  private isWaived(text) {
    return this.waived.has(text) || this.dismissed.has(text);
  }

  /** A dismissal that is voided at a later head leaves its finding accepted. */
  wasEverWaived(text) {
    return this.waived.has(text) || this.everDismissed.has(text);
  }

  /** Whether this step's rejection may be set aside. */
  mayOverrule(stepId) {
    return this.grounds.get(stepId).every((text) => this.isWaived(text));
  }

  /** After every decision. */
  check({ review: { findings, verdicts } }, events, isLostToReproduction) {
    // Another finding in the same words may have been open when one was waived.
    const isHarmless = (text) =>
      this.waived.has(text) && findings.every((each) => each.text !== text || each.status !== 'open');
    for (const event of events) {
      for (const { id, text } of event.type === 'waiver' ? findings : [])
        assert.ok(!event.findings.includes(id) || this.isWaived(text), `nobody waived ${id}`);
      for (const { text } of event.type === 'review_given' ? event.findings : [])
        assert.ok(!this.waived.has(text), 'a waived finding was raised again');
      if (event.type !== 'round_closed' || event.passed || isLostToReproduction(event)) continue;
      const grounds = verdicts
        .filter(
          ({ lens, task, round }) => lens === event.target.lens && task === event.target.task && round === event.round,
        )
        .flatMap(({ stepId }) => this.grounds.get(stepId) ?? []);
      assert.ok(!grounds.every(isHarmless), 'a round was lost to waived findings');
    }
  }
}
