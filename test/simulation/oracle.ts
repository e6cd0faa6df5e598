// Holds the promises against what really happened in the simulation, not against what the core believes.
import assert from 'node:assert/strict';
import { isWriterRole, waysOn } from '@countersign/shared';

const LENSES = { full: ['spec', 'quality'], spec_only: ['spec'], diff_only: ['diff'], off: [] };
const CHANGES_WORKTREE = ['commit', 'undo', 'sync', 'prepare'];

export class Oracle {
  private spent = 0;
  private verdicts = 0;
  private lastWriter = null;
  private readonly approvers = new Map<string, Set<string>>();
  private readonly passed = new Set<string>();
  private readonly cleared = new Set<string>();

  paid(usd) {
    this.spent += usd ?? 0;
  }

  wrote(agent) {
    this.lastWriter = agent;
  }

  checked(head, status) {
    if (status === 'passed' || status === 'skipped') this.passed.add(head);
  }

  heard({ subject, lens, agent }, truth) {
    const key = `${subject} ${lens}`;
    if (truth === 'approves' || truth === 'rejects') this.verdicts++;
    if (truth === 'approves') this.approvers.set(key, (this.approvers.get(key) ?? new Set()).add(agent));
    if (truth === 'clears') this.cleared.add(key);
  }

  operatorCleared({ head, checksOnly, despiteChecks }, reason) {
    if (checksOnly || despiteChecks || reason === 'no_change') this.passed.add(head);
    if (!checksOnly) this.cleared.add(head);
  }

  /** After every decision. */
  check(run, summary, events, machine) {
    const open = run.steps.filter(({ result }) => result === null);
    const delivers = events.some(
      ({ order }) => order?.kind === 'merge' || order?.action === 'publish' || order?.action === 'merge',
    );
    if (summary.state === 'ready' || delivers) this.checkGate(run, machine);

    assert.equal(run.fault, null, 'a flow threw');
    assert.equal(summary.usage.usd ?? 0, this.spent, 'spend is missing from the ledger');
    assert.ok(run.rounds.length <= this.verdicts, 'a round was spent without a verdict');
    const exclusive = open.some(({ order }) => isWriterRole(order.role) || CHANGES_WORKTREE.includes(order.kind));
    assert.ok(!exclusive || open.length === 1, 'a writer shares the worktree');
    assert.equal(new Set(run.steps.map(({ id }) => id)).size, run.steps.length, 'a step id was used twice');
    assert.equal(summary.state, run.announced.state, 'a change of state was not announced');
    if (summary.state === 'stopped')
      assert.ok(
        open.every(({ order }) => order.kind === 'release'),
        'a stopped run has a live step',
      );
    if (summary.state === 'needs_operator' && open.length === 0) {
      assert.ok(summary.detail, 'a question has no words');
      assert.ok(
        waysOn(summary.reason).some((action) => summary.actions.includes(action)),
        `${summary.reason} has no way on`,
      );
    }
    for (const { order } of events.filter(
      ({ order }) => order?.role === 'review' && order.task === null && order.lens !== 'plan',
    )) {
      assert.ok(
        run.settings.review.independence === 'none' || order.agent !== this.lastWriter,
        'a writer reviews itself',
      );
    }
  }

  private checkGate({ head, settings: { review } }, machine) {
    assert.equal(head, machine.tip, 'the head is not the branch');
    assert.ok(!machine.dirty, 'work is left uncommitted');
    assert.ok(this.passed.has(head), 'the head passed no checks');
    if (this.cleared.has(head)) return;
    assert.notEqual(review.approval, 'required', 'no operator approved the head');
    for (const lens of LENSES[review.policy]) {
      const approvals = this.approvers.get(`${head} ${lens}`)?.size ?? 0;
      assert.ok(
        approvals >= review.quorum || this.cleared.has(`${head} ${lens}`),
        `the head lacks the approval of the ${lens} lens`,
      );
    }
  }
}
