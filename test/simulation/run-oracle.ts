// Holds one run to the promises. It goes by what really happened in the simulation, not by what the core believes.
import assert from 'node:assert/strict';
import { isWriterRole, waysOn } from '@countersign/shared';
import { ProofOracle } from './proof-oracle.ts';
import { ReproductionOracle } from './reproduction-oracle.ts';
import { WaiverOracle } from './waiver-oracle.ts';

const LENSES = { full: ['spec', 'quality'], spec_only: ['spec'], diff_only: ['diff'], off: [] };
const CHANGES_WORKTREE = ['commit', 'undo', 'sync', 'prepare'];
const TRIES_PER_AGENT = 3;

const reviewRulesOf = ({ review: { policy, threshold, quorum, independence, reviewers } }) =>
  JSON.stringify([policy, threshold, quorum, independence, reviewers]);
const lensAt = ({ subject, lens }) => `${subject} ${lens}`;
const callOf = ({ role, lens, task, part, round, subject, agent }) =>
  JSON.stringify([role, lens, task, part, round, isWriterRole(role) ? null : subject, agent]);

export class RunOracle {
  readonly proofs = new ProofOracle();
  private spent = 0;
  private verdicts = 0;
  private lastWriter = null;
  private reviewRules: string;
  /** Steps that were opened under today's review rules and instructions. */
  private readonly current = new Set<string>();
  /** The verdict that each reviewer's step gave. */
  private readonly said = new Map<string, string>();
  private readonly approvers = new Map<string, Set<string>>();
  /** The steps that have rejected each head through each lens. */
  private readonly rejected = new Map<string, { id: string; agent: string; answered?: true }[]>();
  private readonly waivers = new WaiverOracle();
  readonly reproductions = new ReproductionOracle(this.waivers);
  private roundsLostToReproductions = 0;
  private readonly passed = new Set<string>();
  /** Each head that an operator has cleared, with the steps that have rejected it since. */
  private readonly cleared = new Map<string, string[]>();
  /** Whether each head's history was found safe, or cleared. */
  private readonly histories = new Map<string, boolean>();
  private readonly adjudicated = new Set<string>();
  private readonly answeredCalls = new Set<string>();
  private writingIsDone = false;
  /** `unheard` until a writer is called, or `revised` once it has become a revision, which a clearance overrules. */
  private steer = null;
  /** The head that an operator has sent back. */
  private sentBack = null;
  private approvedSpec = null;
  private readonly failures = new Map<string, number>();

  constructor(submission) {
    this.reviewRules = reviewRulesOf(submission.settings);
  }

  paid(usd) {
    this.spent += usd ?? 0;
  }

  /** Whoever corrects a task's tests does not become the author of its code. */
  wrote({ agent, role, task }, { steps }) {
    const corrects =
      role === 'write_tests' && steps.some(({ order }) => order.role === 'implement' && order.task === task);
    if (!corrects) this.lastWriter = agent;
  }

  checked(head, status) {
    this.proofs.checked(head, status);
    if (status === 'passed' || status === 'skipped') this.passed.add(head);
  }

  scanned(head, isSafe) {
    this.histories.set(head, isSafe || this.histories.get(head) === true);
  }

  failed({ order, cancelled }) {
    if (!cancelled) this.failures.set(callOf(order), (this.failures.get(callOf(order)) ?? 0) + 1);
  }

  answered({ id, order }, truth, about) {
    this.waivers.answered(id, about);
    this.reproductions.answered(about);
    const key = lensAt(order);
    if (truth === 'approves' || truth === 'rejects') {
      this.verdicts++;
      this.said.set(id, truth === 'approves' ? 'approve' : 'changes_required');
    }
    if (truth === 'rejects') this.cleared.get(order.subject)?.push(id);
    if (truth === 'rejects') this.rejected.set(key, [...(this.rejected.get(key) ?? []), { id, agent: order.agent }]);
    const letsGoOn = truth === 'rejects' ? this.waivers.mayOverrule(id) : truth === 'approves' || truth === 'clears';
    if (letsGoOn && !this.current.has(id)) return;
    if (truth === 'approves') this.approvers.set(key, (this.approvers.get(key) ?? new Set()).add(order.agent));
    if (truth === 'clears') this.adjudicated.add(key);
    if (truth === 'finishes' || order.role === 'plan_fix') this.writingIsDone = truth !== 'nothing';
    else if (truth !== 'nothing') this.answeredCalls.add(callOf(order));
    // A rework may dispute the findings, and the same head is then reviewed again.
    if (truth === 'finishes' && order.role === 'rework')
      for (const rejection of [...this.rejected.values()].flat()) rejection.answered = true;
  }

  /** Called when an action has been accepted, before what follows from it is checked. */
  operatorActed({ request, lookups }, before, reason) {
    const { action, head, checksOnly, despiteChecks } = request;
    if (action === 'clear' && (checksOnly || despiteChecks || reason === 'no_change')) this.passed.add(head);
    if (action === 'clear' && !checksOnly) this.cleared.set(head, []);
    if (action === 'waive') this.waivers.operatorWaived(before, request.findings);
    if (action === 'clear' && reason === 'unsafe_history') this.histories.set(head, true);
    if (action === 'steer') this.steer = 'unheard';
    if (action === 'clear' && this.steer === 'revised') this.steer = null;
    const amends = action === 'revise' && Boolean(request.acceptance ?? request.spec);
    if (amends) this.cleared.delete(before.head);
    if (amends) this.voidReviews();
    if (action === 'approve-plan' || action === 'clear') this.approvedSpec = before.plan.spec;
    const changedTests = before.plan.pieces.at(-1)?.failure?.category === 'tests_modified';
    if (action === 'revise' && !amends && !changedTests && before.work.blocked === null) this.sentBack = before.head;
    if (action === 'clear' || (action === 'resume' && reason === 'revision_unchanged')) this.sentBack = null;
    if (action !== 'reconfigure' || reviewRulesOf(lookups.configuration.settings) === this.reviewRules) return;
    this.reviewRules = reviewRulesOf(lookups.configuration.settings);
    this.voidReviews();
  }

  private voidReviews() {
    this.waivers.rulingsVoided();
    for (const known of [this.current, this.approvers, this.rejected, this.adjudicated]) known.clear();
    for (const call of this.answeredCalls)
      if (/^..(review|adjudicate|arbitrate)/.test(call)) this.answeredCalls.delete(call);
  }

  /** After every decision. */
  check(run, summary, events, runner) {
    if (run.head !== this.sentBack) this.sentBack = null;
    for (const event of events) this.checkEvent(run, event);
    const isLostToReproduction = (event) => event.type === 'round_closed' && this.reproductions.explains(event);
    this.roundsLostToReproductions += events.filter(isLostToReproduction).length;
    this.waivers.check(run, events, isLostToReproduction);
    this.reproductions.check(run, events);
    const delivers = events.some(({ order }) => order?.kind === 'push' || ['publish', 'merge'].includes(order?.action));
    if (summary.state === 'ready' || delivers) this.checkGate(run, runner, summary.basis);
    this.proofs.check(run, events, summary.state === 'ready' || delivers);
    if (events.some(({ order }) => order?.kind === 'push' || order?.action === 'publish'))
      assert.ok(this.histories.get(run.head), 'a history that was not found safe is delivered');
    if (summary.state === 'ready' && run.settings.deliver === 'push')
      assert.equal(runner.remoteTip, run.head, 'a run is ready before its head is pushed');
    this.checkRecord(run, summary);
    this.checkState(run, summary);
  }

  /** For each member of a group that is about to land. */
  checkLanding(run, summary, runner) {
    this.checkGate(run, runner, summary.basis);
    this.proofs.check(run, [], true);
    assert.ok(this.histories.get(run.head), 'a history that was not found safe lands');
  }

  private checkEvent(run, { type, id, order }) {
    if (type === 'revision_requested') this.current.clear();
    if (type === 'work_assigned') this.writingIsDone = false;
    if (type === 'plan_accepted' && run.settings.plan.approval === 'required')
      assert.equal(run.plan.spec, this.approvedSpec, 'a spec that no operator approved is built');
    if (type === 'tests_returned')
      assert.ok(
        run.retries.filter(({ category }) => category === 'tests_disputed').length <= 2 * run.plan.pieces.length,
        'disputes go on',
      );
    if (type === 'steers_revised') this.steer = 'revised';
    if (type === 'work_assigned' || type === 'flow_reset') this.failures.clear();
    if (type !== 'step_opened' || order.kind !== 'agent') return;
    this.current.add(id);
    if (isWriterRole(order.role)) this.steer = null;
    const writes = isWriterRole(order.role) || order.role === 'plan_fix';
    assert.ok(!(writes ? this.writingIsDone : this.answeredCalls.has(callOf(order))), 'a finished call is repeated');
    assert.ok((this.failures.get(callOf(order)) ?? 0) < TRIES_PER_AGENT, 'an agent is tried too often');
    const reviewsCode = order.role === 'review' && order.task === null && order.lens !== 'plan';
    if (reviewsCode && run.settings.review.independence !== 'none')
      assert.notEqual(order.agent, this.lastWriter, 'a writer reviews itself');
  }

  private checkRecord(run, summary) {
    assert.equal(summary.usage.usd ?? 0, this.spent, 'spend is missing from the ledger');
    assert.ok(
      run.review.rounds.length <= this.verdicts + this.roundsLostToReproductions,
      'a round was spent without a verdict',
    );
    assert.equal(new Set(run.steps.map(({ id }) => id)).size, run.steps.length, 'a step id was used twice');
    const recorded = new Map(run.review.verdicts.map(({ stepId, verdict }) => [stepId, verdict]));
    assert.equal(run.review.verdicts.length, this.said.size, 'a verdict was lost, made up or recorded twice');
    for (const [id, verdict] of this.said) assert.equal(recorded.get(id), verdict, 'a verdict was changed');
  }

  private checkState(run, { state, reason, detail, actions }) {
    const open = run.steps.filter(({ result }) => result === null);
    const exclusive = open.some(({ order }) => isWriterRole(order.role) || CHANGES_WORKTREE.includes(order.kind));
    assert.ok(!exclusive || open.length === 1, 'a writer shares the worktree');
    assert.equal(state, run.flow.announced.state, 'a change of state was not announced');
    if (state === 'stopped')
      assert.ok(
        open.every(({ order }) => order.kind === 'release'),
        'a stopped run has a live step',
      );
    if (state !== 'needs_operator' || open.length > 0 || run.merge.landingBy) return;
    assert.ok(detail, 'a question has no words');
    assert.ok(
      waysOn(reason).some((action) => actions.includes(action)),
      `${reason} has no way on`,
    );
  }

  /** One that a rework has answered no longer holds the head. If it is waived, then or later, it still fills its seat. */
  private rejectionsOf(key) {
    return (this.rejected.get(key) ?? []).filter(({ id, answered }) => !answered || this.waivers.mayOverrule(id));
  }

  private checkGate(run, runner, basis) {
    const open = run.plan.handoffs.filter(({ kind, outcome }) => kind === 'action' && !outcome);
    assert.deepEqual(open, [], 'a run passes the gate with an open action');
    const { head } = run;
    const { review } = run.settings;
    assert.equal(head, runner.tip, 'the head is not the branch');
    assert.ok(!runner.dirty, 'work is left uncommitted');
    assert.ok(!runner.provisional, 'the head is provisional');
    assert.ok(this.passed.has(head), 'the head passed no checks');
    assert.equal(this.steer, null, 'no writer has heard a steer');
    assert.notEqual(head, this.sentBack, 'a revision changed nothing, and passed for done');
    if (this.cleared.get(head)?.every((id) => this.waivers.mayOverrule(id))) return;
    assert.notEqual(review.approval, 'required', 'no operator approved the head');
    if (review.policy !== 'off') this.reproductions.checkGate(run);
    for (const key of LENSES[review.policy].map((lens) => lensAt({ subject: head, lens }))) {
      if (this.adjudicated.has(key)) continue;
      const [approvers, rejections] = [this.approvers.get(key) ?? [], this.rejectionsOf(key)];
      assert.ok(
        rejections.every(({ id }) => this.waivers.mayOverrule(id)),
        `${key} was rejected`,
      );
      const overruled = basis === 'approved' ? [] : rejections.map(({ agent }) => agent);
      assert.ok(new Set([...approvers, ...overruled]).size >= review.quorum, `${key} lacks its approvals`);
    }
  }
}
