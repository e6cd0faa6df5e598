// Stands in for the runner, git and the forge of one run: it gives each open step a result, with faults at the given rate.
import { isWriterRole, NO_TELEMETRY } from '@countersign/shared';
import { answerTo, refusalOf } from './answers.ts';
import type { SimulatedBase } from './base-branch.ts';
import type { Dice } from './dice.ts';
import type { RunOracle } from './run-oracle.ts';

const FAILURES = [
  'transient',
  'quota',
  'auth',
  'billing',
  'not_installed',
  'context_overflow',
  'crashed',
  'lost',
  'idle',
  'empty_reply',
  'budget',
];

export class SimulatedRunner {
  faults = 0;
  /** While there are faults, most of a `disliked` run's reviews reject it, and most calls of a `hanging` one go idle. */
  luck = 'usual';
  dirty = false;
  /** The tip skipped the hooks. */
  provisional = false;
  pull = null;
  /** Of the branch under `deliver: push`. */
  remoteTip = null;
  private changes = [];

  constructor(
    private readonly dice: Dice,
    private readonly oracle: RunOracle,
    readonly base: SimulatedBase,
    public tip: string,
  ) {}

  private fault = (share = 1) => this.dice.chance(this.faults * share);

  resultOf(run, step) {
    const durationMs = this.dice.upTo(40_000);
    const { kind } = step.order;
    if (kind !== 'agent' && kind !== 'forge' && (step.cancelled ? this.dice.chance(0.7) : this.fault(0.3))) {
      if (kind === 'land' && this.dice.chance(0.5)) this.base.move(step.order);
      const exit = step.cancelled ?? this.dice.pick(['lost', 'crashed'] as const);
      const isMachineFault = exit === 'crashed' && this.dice.chance(0.3);
      return { kind: 'aborted', durationMs, exit, message: 'It died.', ...(isMachineFault && { isMachineFault }) };
    }
    return { durationMs, ...this[kind](run, step) };
  }

  /** Someone acts on the pull request. */
  changePullRequest() {
    const change = this.dice.pick([
      { ci: 'failed', ciOutput: 'red' },
      { ci: 'passed' },
      { head: this.dice.hash(), ci: 'none' },
      { mergeState: 'conflicting', conflictsWith: this.dice.hash() },
      { ci: 'pending', missingChecks: { names: ['jenkins'], overdue: false } },
      { mergeState: undefined, conflictsWith: undefined },
      { changeRequests: [{ id: this.dice.hash(), by: 'maintainer', message: 'Rename it', comments: [] }] },
      this.dice.chance(0.3) ? { state: 'closed' } : {},
    ]);
    // As JSON, so that a field which is undefined is gone.
    if (this.pull?.state === 'open') this.pull = JSON.parse(JSON.stringify({ ...this.pull, ...change }));
  }

  /** CI passes, rules are met, and GitHub's merge queue lets go of the pull request. */
  settlePullRequest() {
    const { mergeState, missingChecks: _, ...pull } = this.pull;
    this.pull = { ...pull, ci: 'passed', ...(mergeState === 'conflicting' && { mergeState }) };
  }

  agent(run, step) {
    const { dice } = this;
    const { order } = step;
    const exit = step.cancelled && dice.chance(0.5) ? step.cancelled : this.exitOfCall();
    // A failed call may have printed anything, a perfect approval included.
    const { truth, answer, ...about } =
      (this.luck === 'disliked' && this.faults > 0 && refusalOf(dice, run, order)) ||
      answerTo(dice, this.faults, run, order);
    const writes = isWriterRole(order.role);
    const tampered = !writes && this.fault(0.2);
    const costUsd = dice.pick([null, 0.0625, 0.25]);
    this.oracle.paid(costUsd);
    if (exit === 'completed' && !tampered) this.oracle.answered(step, truth, about);
    if (['lost', 'idle', 'empty_reply'].includes(exit)) this.oracle.failed(step);
    if (writes && !this.fault(0.5)) this.write(step);
    // Git cannot tell apart the agents that shared one uncommitted worktree, so the last of them counts as the writer.
    if (writes && (this.dirty || exit === 'lost')) this.oracle.wrote(order, run);
    const boxes = (run.request.steps ?? [])
      .flatMap(({ items }) => items)
      .map((text) => `- [${this.fault() ? ' ' : 'x'}] ${text}\n`);
    return {
      kind: 'agent',
      exit,
      answer,
      tampered,
      limit: exit === 'budget' ? dice.pick(['usd', 'time', 'turnsPerCall', 'usdPerCall', 'timePerCall']) : null,
      telemetry: {
        ...NO_TELEMETRY,
        costUsd,
        turns: 1,
        inputTokens: ['quota', 'auth', 'billing'].includes(exit) ? 0 : 100,
      },
      conversation: dice.chance(0.7) ? { id: 'talk', totals: {} } : null,
      resumeFailed: exit === 'crashed' && order.resume !== null,
      failure: null,
      resetAt: null,
      modelOnly: dice.chance(0.2),
      commit: writes && exit !== 'lost' ? this.commitWork(run, step) : null,
      statusFile: writes && boxes.length > 0 ? boxes.join('') : null,
    };
  }

  private exitOfCall() {
    if (this.luck === 'hanging' && this.faults > 0 && this.dice.chance(0.7)) return 'idle';
    return this.fault() ? this.dice.pick(FAILURES) : 'completed';
  }

  private write({ order }) {
    this.dirty = true;
    const isTest = (order.role === 'write_tests') !== this.fault(0.5);
    this.changes = [{ path: isTest ? 'part.test.js' : 'part.js', status: 'modified' }];
  }

  private commitWork(run, { cancelled }) {
    if (this.provisional && !cancelled) [this.tip, this.dirty, this.provisional] = [this.dice.hash(), true, false];
    const refusals = ['refused', 'rejected', 'failed', ...(run.merge.conflicts.length > 0 ? ['unresolved'] : [])];
    const status = !this.dirty ? 'unchanged' : this.fault(0.3) ? this.dice.pick(refusals) : 'committed';
    const submodules = this.fault(0.2)
      ? {
          paths: ['lib'],
          listing: 'lib: M a',
          fingerprint: this.dice.pick(['a', 'b']),
          isCommitted: this.dice.chance(0.3),
        }
      : undefined;
    if (status === 'committed') [this.tip, this.dirty] = [this.dice.hash(), false];
    if (status === 'committed' && cancelled) this.provisional ||= this.dice.chance(0.5);
    return {
      status,
      ...(this.provisional && !this.dirty && { provisional: true }),
      head: this.tip,
      differsFromBase: this.tip !== run.base,
      changes: this.changes,
      output: '',
      ...(submodules && { submodules }),
    };
  }

  private checks(commands, status) {
    const checks = commands.map((command) => ({
      command,
      status,
      exitCode: 0,
      flaky: false,
      durationMs: 1,
      output: '',
    }));
    return { kind: 'verify', status: commands.length > 0 ? status : 'skipped', checks };
  }

  private checkStatus = () => (this.fault() ? this.dice.pick(['failed', 'failed', 'error']) : 'passed');

  /** Where nothing is written yet, the base branch has often moved on. */
  prepare(run, step) {
    const failure = this.fault(0.3) ? { message: 'No.', output: '' } : null;
    const isUntouched = this.tip === run.base && run.steps.every(({ order }) => order.kind !== 'agent');
    if (failure || step.cancelled || !isUntouched || run.work.heads.length > 0 || this.dice.chance(0.5))
      return { kind: 'prepare', base: run.base, head: this.tip, failure };
    this.tip = this.dice.hash();
    return { kind: 'prepare', base: this.tip, forkPoint: this.tip, head: this.tip, failure };
  }

  base_check = () => this.checks(['check'], this.checkStatus());

  commit(run, step) {
    if (step.order.restore) [this.dirty, this.changes] = [true, [{ path: 'part.js', status: 'modified' }]];
    return { kind: 'commit', commit: this.commitWork(run, step) };
  }

  pre_push = () => this.checks(['pre-push hook'], this.checkStatus());

  scan(_, step) {
    const findings = this.fault(2) ? [{ id: step.head, text: 'part.js holds a secret.' }] : [];
    if (!step.cancelled) this.oracle.scanned(step.head, findings.length === 0);
    return { kind: 'scan', findings, files: [this.dice.pick(['part.js', 'other.js'])] };
  }

  reproduce(run, { order, head, cancelled }) {
    const results = order.findings.map((finding) => {
      const isNew = run.review.findings.find(({ id }) => id === finding).reproductionRuns.length === 0;
      const passes = isNew ? this.dice.chance(0.15) : !this.fault(2);
      const outcome = passes ? 'passes' : this.dice.chance(0.9) ? 'fails' : 'inconclusive';
      if (!cancelled) this.oracle.reproductions.ran(finding, order.at ?? head, outcome);
      return { finding, outcome, output: '' };
    });
    return { kind: 'reproduce', results };
  }

  test = (_, { order }) => this.checks(['test'], (order.gate === 'red') !== this.fault() ? 'failed' : 'passed');

  verify(run, step) {
    if (this.dirty || step.head !== this.tip) return { kind: 'verify', status: 'unsettled', checks: [] };
    const result = this.checks(run.settings.verify, this.checkStatus());
    if (!step.cancelled) this.oracle.checked(this.tip, result.status);
    return result;
  }

  prove(_, { id, head, cancelled }) {
    const oldTests = this.fault(2) ? this.dice.pick(['failed', 'inconclusive']) : 'passed';
    const proof = {
      head,
      stepId: id,
      oldTests,
      newTests: this.fault(2) ? this.dice.pick(['unproved', 'none', 'inconclusive']) : 'proved',
      unnoticed: this.fault() ? [{ file: 'part.js', line: 1 }] : [],
      hunks: { total: 2, untried: this.fault() ? 1 : 0 },
      changedTests: oldTests === 'passed' ? [] : ['part.test.js'],
      output: { oldTests: '', newTests: '' },
      notes: [],
    };
    if (!cancelled) this.oracle.proofs.probed(proof);
    return { kind: 'prove', proof };
  }

  release(_, { order }) {
    if (this.dirty && !order.keepsHead) this.tip = this.dice.hash();
    this.dirty = false;
    const unsettled = { status: 'committed', output: '', provisional: true };
    return { kind: 'release', head: this.tip, ...(this.provisional && !order.keepsHead && { unsettled }) };
  }

  undo(_, { order }) {
    [this.tip, this.dirty, this.provisional, this.changes] = [order.to, false, false, []];
    return { kind: 'undo', head: this.tip };
  }

  combine = (run, { order }) => this.base.combine(run, order, this.fault);
  land = (_, { order }) => this.base.land(order, this.fault);

  sync() {
    this.provisional = false;
    this.dirty = this.dice.chance(0.5);
    if (!this.dirty) this.tip = this.dice.hash();
    return { kind: 'sync', head: this.tip, conflicts: this.dirty ? ['part.js'] : [] };
  }

  push(_, { head }) {
    if (this.fault()) return { kind: 'push', pushed: null, failure: 'The remote declines it.' };
    this.remoteTip = head;
    return { kind: 'push', pushed: { remote: 'origin', head, link: null }, failure: null };
  }

  forge(run, { order, head }) {
    const kind = this.dice.pick([{ transient: true }, {}]);
    if (this.fault()) return { kind: 'forge', pullRequest: null, failure: 'The forge is down.', ...kind };
    const known = [...run.work.heads.map((each) => each.head), ...run.forge.adopted];
    const moved = this.pull !== null && (this.pull.state !== 'open' || !known.includes(this.pull.head));
    if (moved && (order.action === 'publish' || order.action === 'merge'))
      return { kind: 'forge', pullRequest: this.pull, failure: 'It moved.' };
    const fresh = { number: 1, url: 'pull', state: 'open', ciOutput: '', changeRequests: [] };
    if (order.action === 'publish')
      this.pull = {
        ...fresh,
        changeRequests: this.pull?.changeRequests ?? [],
        head,
        ci: this.fault() ? 'pending' : 'passed',
      };
    if (order.action === 'merge' && this.fault(2)) {
      const mergeState = this.dice.pick(['blocked', 'queued']);
      this.pull = { ...this.pull, mergeState };
      return { kind: 'forge', pullRequest: this.pull, failure: mergeState === 'blocked' ? 'A rule is unmet.' : null };
    }
    if (this.pull && (order.action === 'merge' || order.action === 'close'))
      this.pull = { ...this.pull, state: order.action === 'merge' ? 'merged' : 'closed' };
    return { kind: 'forge', pullRequest: this.pull, failure: null };
  }
}
