// Holds one run to the promises about proofs, going by what the simulated checks and probes really gave.
import assert from 'node:assert/strict';
import { proofAtHead } from '../../apps/server/src/core/policy/proof.ts';

const HOLDING_FLAGS = { failed: 'old_tests_fail', inconclusive: 'inconclusive' };

export class ProofOracle {
  /** The head that has just passed its checks, and its proof. */
  private passed = null;
  private proof = null;

  checked(head, status) {
    this.passed = status === 'passed' || status === 'skipped' ? head : null;
    this.proof = null;
  }

  probed(proof) {
    this.proof = proof;
  }

  /** After every decision. `isThrough`: the run is ready, or its head is being delivered. */
  check(run, events, isThrough) {
    const voided = events.flatMap(({ type, results }) => (type === 'results_voided' ? results : []));
    if (voided.includes('checks') || voided.includes('verification')) [this.passed, this.proof] = [null, null];
    if (voided.includes('proof')) this.proof = null;

    const known = this.proof?.head === run.head ? this.proof : null;
    const isOwed = run.settings.proof !== 'off' && run.settings.test !== null && this.passed === run.head && !known;
    const opened = events.flatMap(({ type, order }) => (type === 'step_opened' ? order : []));
    const reviews = opened.some(({ role, lens }) => role === 'review' && lens !== 'plan');
    assert.ok(!(isOwed && (isThrough || reviews)), 'a checked head goes on without a proof');
    assert.ok(isOwed || !opened.some(({ kind }) => kind === 'prove'), 'a head is probed twice, or unchecked');
    // An operator's merge is for a head that they have seen, with its flag.
    const setsOut = events.some(({ type }) => type === 'merge_queued') || opened.some(({ kind }) => kind === 'combine');
    const flag = known?.changedTests.length > 0 && HOLDING_FLAGS[known.oldTests];
    if (setsOut && flag)
      assert.ok(
        run.merge.requested === run.head || run.settings.mergeUnattended.includes(flag),
        'a head that may have weakened the old tests lands unattended',
      );
    const shown = proofAtHead(run);
    assert.deepEqual(shown?.oldTests === 'skipped' ? null : shown, known, 'the proof is not that of the head');
  }
}
