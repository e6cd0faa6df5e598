import assert from 'node:assert/strict';
import { Run } from '@countersign/shared';
import { vi } from 'vitest';
import { DUTIES } from '../../apps/server/src/core/duties/index.ts';
import { effectOf } from '../../apps/server/src/core/effects/effect.ts';
import { Refusal } from '../../apps/server/src/core/model/refusal.ts';
import { wakeTime } from '../../apps/server/src/core/model/status.ts';
import { INTAKE } from '../../apps/server/src/core/model/streams.ts';
import { viewOf } from '../../apps/server/src/core/views/run.ts';
import { summaryOf } from '../../apps/server/src/core/views/summary.ts';
import { beforeAndAfterRebuild } from '../support/derived-tables.ts';
import { SimulatedBase } from './base-branch.ts';
import { checkChoice, checkEscalations } from './choice-oracle.ts';
import { DependencyOracle } from './dependency-oracle.ts';
import { Dice } from './dice.ts';
import { randomAction, sensibleAnswer } from './operator.ts';
import { RunOracle } from './run-oracle.ts';
import { SimulatedRunner } from './runner.ts';
import { overnightSubmission, randomMachineSettings, randomSubmission } from './scenario.ts';
import { checkSchedule } from './schedule-oracle.ts';
import { SimulatedServer, THROWING_LOG } from './server.ts';

const HEALED_TURNS_PER_RUN = 400;
const ENDS = ['ready', 'merged', 'rejected'];
const NO_EVIDENCE = { diff: null, since: null, houseRules: {}, incoming: [], isTestFile: () => false };

const openSteps = (run) => run.steps.filter(({ result }) => result === null);
const lands = ({ order }) => order.kind === 'land' || order.action === 'merge';
const isAboutToLand = (run) =>
  run.flow.announced.state === 'ready' || openSteps(run).some((step) => lands(step) && !step.cancelled);
const hasEnded = (run) => openSteps(run).length === 0 && ENDS.includes(run.flow.announced.state);

/** A few runs on one server: first with faults of every kind, then healed, when all must end. It needs fake timers. */
export class Simulation {
  readonly log = [];
  private readonly dice: Dice;
  private readonly settings;
  private readonly server: SimulatedServer;
  private readonly parts = new Map<string, { runner: SimulatedRunner; oracle: RunOracle }>();
  private readonly dependencies = new DependencyOracle();
  private readonly bases = new Map<string, SimulatedBase>();
  private readonly delivered = [];
  private readonly spentByDay = new Map<string, number>();
  private intakePaused = false;
  /** Tells the oracle of the operator's action, if the next commit shows that it was accepted. */
  private onAccepted = null;

  constructor(seed: number) {
    vi.setSystemTime(Date.UTC(2030, 0, 1));
    this.dice = new Dice(seed);
    this.settings = randomMachineSettings(this.dice);
    this.server = new SimulatedServer(this.settings, (run, events) => this.check(run, events));
  }

  async play() {
    const { dice } = this;
    const isMorning = dice.chance(0.2);
    const [size, faults] = [isMorning ? 2 + dice.upTo(3) : dice.upTo(4), dice.pick([0.05, 0.15, 0.35])];
    try {
      if (isMorning) this.mergeAllAtOnce(size, faults);
      for (let turns = dice.upTo(70) * size; turns > 0 || this.parts.size < size; turns--) {
        if (this.parts.size === 0 || (this.parts.size < size && dice.chance(0.3))) this.submit(faults);
        else this.faultyTurn();
        this.checkNobodyIsForgotten();
        for (const run of this.runs.filter(isAboutToLand)) this.dependencies.check(run);
      }
      await this.checkStore();
      this.heal();
      await this.checkStore();
    } finally {
      this.server.close();
    }
  }

  private get runs() {
    return [...this.parts.keys()].map((id) => this.server.runs.get(id));
  }

  /** Runs that finish at random times seldom meet in the merge queue. These are all ready before the faults begin. */
  private mergeAllAtOnce(size: number, faults: number) {
    while (this.parts.size < size) this.submit(0, overnightSubmission(this.dice, this.runs));
    this.heal();
    for (const { runner } of this.parts.values()) runner.faults = faults;
    const chosen = this.runs.filter(() => this.dice.chance(0.85));
    for (const run of this.dice.chance(0.3) ? chosen.toReversed() : chosen)
      this.act(run, { type: 'act', by: 'operator', request: { action: 'merge', head: run.head }, lookups: {} });
  }

  private submit(faults: number, submission = randomSubmission(this.dice, this.runs)) {
    const oracle = new RunOracle(submission);
    const base = this.bases.get(submission.repoId) ?? new SimulatedBase(this.dice, (id) => this.server.runs.get(id));
    this.bases.set(submission.repoId, base);
    const runner = Object.assign(new SimulatedRunner(this.dice, oracle, base, submission.base), {
      faults,
      luck: this.dice.chance(0.8) ? 'usual' : this.dice.pick(['disliked', 'hanging']),
    });
    this.parts.set(submission.id, { runner, oracle });
    this.server.dispatcher.submit(submission);
  }

  private faultyTurn() {
    const { dice, server } = this;
    const run = dice.pick(this.runs);
    const { runner } = this.parts.get(run.id);
    const roll = dice.next();
    if (roll < 0.12) this.act(run, randomAction(dice, run, summaryOf(run).actions));
    else if (roll < 0.14) this.repeatResult();
    else if (roll < 0.15) server.dispatcher.dispatch(run.id, { type: 'interrupt' });
    else if (roll < 0.16) this.commitByHand(run, runner);
    else if (roll < 0.17) server.restart();
    else if (roll < 0.22) server.restart(() => dice.chance(0.6));
    else if (roll < (this.intakePaused ? 0.4 : 0.23)) this.pauseIntake(!this.intakePaused);
    else if (roll < 0.33 && runner.pull) this.poll(run, () => runner.changePullRequest());
    else if (roll > 0.99) server.dispatcher.dispatch(run.id, { type: 'note_base_renamed', to: 'trunk' });
    else this.calmTurn();
  }

  private heal() {
    for (const { runner } of this.parts.values()) runner.faults = 0;
    this.pauseIntake(false);
    for (let turns = HEALED_TURNS_PER_RUN * this.parts.size; !this.runs.every(hasEnded); turns--) {
      assert.ok(
        turns > 0,
        `a run never ends: ${JSON.stringify(this.runs.filter((run) => !hasEnded(run)).map(summaryOf))}`,
      );
      this.calmTurn();
    }
  }

  /** One thing that would happen by itself, or that a sensible operator would do. */
  private calmTurn() {
    const options = this.runs.flatMap((run) => this.whatCanHappenTo(run));
    if (options.length > 0) return this.dice.pick(options)();
    // The machine sleeps until a wait is over, and the next timer notices.
    const waits = this.runs.flatMap((run) => wakeTime(run) ?? []);
    if (waits.length > 0) vi.setSystemTime(Math.max(Date.now(), Math.min(...waits)));
    vi.advanceTimersToNextTimer();
  }

  private whatCanHappenTo(run) {
    const open = openSteps(run);
    if (open.length > 0) return open.map((step) => () => this.finish(run.id, step.id));
    const { state, reason } = run.flow.announced;
    const { runner } = this.parts.get(run.id);
    if (reason === 'forge_checks' && wakeTime(run) === null)
      return [() => this.poll(run, () => runner.settlePullRequest())];
    if (!['needs_operator', 'stopped', 'paused'].includes(state) || run.merge.landingBy) return [];
    return [() => this.act(run, sensibleAnswer(run, summaryOf(run)), { mustBeAccepted: true })];
  }

  private finish(runId, stepId) {
    vi.advanceTimersByTime(this.dice.upTo(10_000));
    const run = this.server.runs.get(runId);
    const result = this.parts.get(runId).runner.resultOf(
      run,
      run.steps.find(({ id }) => id === stepId),
    );
    this.spentByDay.set(new Date().toDateString(), this.spentToday + (result.telemetry?.costUsd ?? 0));
    this.delivered.push([runId, { type: 'finish_step', id: stepId, result }]);
    this.server.dispatcher.dispatch(...this.delivered.at(-1));
  }

  private get spentToday() {
    return this.spentByDay.get(new Date().toDateString()) ?? 0;
  }

  private repeatResult() {
    if (this.delivered.length === 0) return;
    const events = this.eventsDuring(() => this.server.dispatcher.dispatch(...this.dice.pick(this.delivered)));
    assert.ok(!events.some(({ type }) => type === 'step_finished'), 'a repeated result was taken');
  }

  private commitByHand(run, runner) {
    const isOver = run.operator.control === 'merged' || run.operator.control === 'rejected';
    if (!run.work.prepared || openSteps(run).length > 0 || runner.dirty || isOver || run.merge.landingBy) return;
    runner.tip = this.dice.hash();
    this.server.dispatcher.dispatch(run.id, { type: 'note_branch_tip', head: runner.tip });
  }

  private poll(run, change) {
    if (run.forge.pullRequest?.state !== 'open' || openSteps(run).some(({ order }) => order.kind === 'forge')) return;
    change();
    this.server.dispatcher.dispatch(run.id, { type: 'note_pull_request', report: this.parts.get(run.id).runner.pull });
  }

  private pauseIntake(paused: boolean) {
    this.intakePaused = paused;
    this.server.dispatcher.record({ stream: 'switch', key: INTAKE, event: { type: 'intake', paused, by: 'operator' } });
  }

  private act(run, command, { mustBeAccepted = false } = {}) {
    const { action } = command.request;
    const { actions, reason } = summaryOf(run);
    this.onAccepted = () => {
      assert.ok(actions.includes(action), `${action} was accepted though not offered`);
      this.parts.get(run.id).oracle.operatorActed(command, run, reason);
      if (action === 'revise') this.dependencies.revised(run);
    };
    try {
      const change = this.server.dispatcher.trial().act(run.id, command);
      assert.ok(effectOf(change).length > 0, `the effect of ${action} says nothing`);
      this.server.dispatcher.dispatch(run.id, command);
      const real = this.server.runs.get(run.id);
      if (!real.steps.some(({ cancelled, result }) => cancelled && !result))
        assert.deepEqual(summaryOf(real), summaryOf(change.after), `${action} did not do what its preview said`);
    } catch (error) {
      if (!(error instanceof Refusal) || mustBeAccepted) throw error;
    } finally {
      this.onAccepted = null;
    }
  }

  private eventsDuring(work: () => void) {
    const before = this.log.length;
    work();
    return this.log.slice(before);
  }

  /** After every commit. */
  private check(run, events) {
    this.onAccepted?.();
    this.onAccepted = null;
    this.log.push(...events.map((event) => ({ run: run.id, ...event })));
    const { runner, oracle } = this.parts.get(run.id);
    oracle.check(run, summaryOf(run), events, runner);

    const stepsIn = (type) =>
      run.steps.filter(({ id }) => events.some((event) => event.type === type && event.id === id));
    const opened = stepsIn('step_opened');
    this.dependencies.note(run, opened, stepsIn('step_finished'), this.runs);
    if (opened.some(lands)) this.dependencies.check(run);
    runner.base.check(run);
    for (const { id } of opened.filter(lands).flatMap(({ order }) => order.members ?? [])) {
      const [member, parts] = [this.server.runs.get(id), this.parts.get(id)];
      parts.oracle.checkLanding(member, summaryOf(member), parts.runner);
      this.dependencies.check(member);
    }
    const { settings, intakePaused, spentToday } = this;
    checkSchedule(
      run,
      opened.map(({ order }) => order),
      this.runs,
      { settings, intakePaused, spentToday },
    );
    checkEscalations(run, events);
    for (const step of opened.filter(({ order }) => order.kind === 'agent')) {
      checkChoice(run, step, settings, this.server.machine.shared);
      const { text } = DUTIES[step.order.role].brief(run, step, NO_EVIDENCE);
      assert.doesNotMatch(text, /\bundefined\b|\[object /, 'a brief has a hole');
    }
  }

  /** If waking every run moves one, the scheduler should have woken it before. */
  private checkNobodyIsForgotten() {
    if (!this.dice.chance(0.3)) return;
    // The shortest timer.
    vi.advanceTimersByTime(10);
    // A run that is backing off looks again within seconds, and may then find another agent.
    if (this.runs.some((run) => run.flow.announced.state === 'running' && wakeTime(run) !== null)) return;
    const events = this.eventsDuring(() => this.server.dispatcher.reconsider());
    const moved = events.find(({ type, reason }) => type === 'step_opened' || reason === 'dependency_failed');
    assert.equal(moved, undefined, 'a run was left waiting');
  }

  private async checkStore() {
    const { store, machine, database } = this.server;
    for (const run of this.runs) {
      assert.deepEqual(store.load(run.id), run, 'the stored log replays to another run');
      Run.parse(viewOf(run));
    }
    assert.deepEqual(store.loadShared(), machine.shared, 'the stored log replays to other shared facts');
    const { before, after } = await beforeAndAfterRebuild(database, THROWING_LOG);
    assert.deepEqual(after, before, 'a rebuilt view differs');
  }
}
