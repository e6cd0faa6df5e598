import assert from 'node:assert/strict';
import { Run } from '@countersign/shared';
import { briefFor } from '../../apps/server/src/core/briefs/job.ts';
import { decide, submit } from '../../apps/server/src/core/engine/decide.ts';
import { replay } from '../../apps/server/src/core/model/evolve.ts';
import { Refusal } from '../../apps/server/src/core/model/refusal.ts';
import { wakeTime } from '../../apps/server/src/core/model/status.ts';
import { viewOf } from '../../apps/server/src/core/views/run.ts';
import { summaryOf } from '../../apps/server/src/core/views/summary.ts';
import { digest } from '../../apps/server/src/runtime/digest.ts';
import { Dice } from './dice.ts';
import { SimulatedMachine } from './machine.ts';
import { remedy, whim } from './operator.ts';
import { Oracle } from './oracle.ts';
import { randomRoster, randomSubmission } from './setting.ts';

const HEALED_TURNS = 400;
const ENDS = ['ready', 'merged', 'rejected'];
const NO_EVIDENCE = { diff: null, since: null, houseRules: {}, isTestFile: () => false };

/** One run through the pure core: first with faults of every kind, then healed, when it must come to its end. */
export class Simulation {
  readonly log = [];
  run;
  summary;
  private readonly dice: Dice;
  private readonly oracle = new Oracle();
  private readonly machine: SimulatedMachine;
  private readonly world;
  private readonly delivered = [];

  constructor(seed: number) {
    this.dice = new Dice(seed);
    const submission = randomSubmission(this.dice);
    this.machine = new SimulatedMachine(this.dice, this.oracle, submission.base);
    this.world = {
      now: Date.UTC(2030, 0, 1),
      roster: randomRoster(this.dice),
      health: {},
      busy: {},
      blockedBy: null,
      dailyLimit: null,
      dependencies: [],
      mergeQueue: [],
      digest,
      matches: (path) => path.includes('.test.'),
    };
    this.take(submit(submission, this.world));
  }

  play() {
    this.machine.faults = this.dice.pick([0.05, 0.15, 0.35]);
    for (let turns = this.dice.upTo(70); turns > 0; turns--) this.stormyTurn();
    this.heal();
    for (let turns = HEALED_TURNS; !this.hasEnded(); turns--) {
      assert.ok(turns > 0, `the run never ends: ${JSON.stringify(this.summary)}`);
      this.calmTurn();
    }
    const stored = JSON.parse(JSON.stringify(this.log.filter(({ type }) => type !== 'agent_status')));
    assert.deepEqual(replay(stored), this.run, 'the stored log replays to another run');
    Run.parse(viewOf(this.run));
  }

  private openSteps = () => this.run.steps.filter(({ result }) => result === null);

  private hasEnded = () => this.openSteps().length === 0 && ENDS.includes(this.summary.state);

  private stormyTurn() {
    const { dice, world, machine } = this;
    world.blockedBy = dice.chance(0.05) ? 'No slot.' : null;
    world.busy = dice.chance(0.05) ? { osprey: 1 } : {};
    world.mergeQueue = dice.chance(0.2) ? ['another'] : [];
    world.dailyLimit = dice.chance(0.02) ? { usd: 1, until: new Date(world.now + 3_600_000).toISOString() } : null;
    const roll = dice.next();
    if (roll < 0.12) this.act(whim(dice, this.run, this.summary.actions));
    else if (roll < 0.15) this.repeatResult();
    else if (roll < 0.16) this.send({ type: 'interrupt' });
    else if (roll < 0.17) this.commitByHand();
    else if (roll < 0.27 && machine.pull) this.poll(() => machine.stirPullRequest());
    else this.calmTurn();
  }

  private heal() {
    this.machine.faults = 0;
    Object.assign(this.world, { blockedBy: null, busy: {}, mergeQueue: [], dailyLimit: null });
  }

  private calmTurn() {
    const open = this.openSteps();
    if (open.length > 0) return this.finish(this.dice.pick(open));
    const { summary } = this;
    if (summary.reason === 'forge_checks')
      return this.poll(() => Object.assign(this.machine, { pull: { ...this.machine.pull, ci: 'passed' } }));
    if (['needs_operator', 'stopped', 'paused'].includes(summary.state))
      return this.act(remedy(this.run, summary), { mustBeAccepted: true });
    this.world.now = Math.max(this.world.now, wakeTime(this.run) ?? 0);
    this.send({ type: 'look_again' });
  }

  private finish(step) {
    const result = this.machine.resultOf(this.run, step);
    this.world.now += result.durationMs;
    this.delivered.push({ type: 'finish_step', id: step.id, result });
    this.send(this.delivered.at(-1));
  }

  private repeatResult() {
    if (this.delivered.length === 0) return;
    const { events } = this.send(this.dice.pick(this.delivered));
    assert.ok(!events.some(({ type }) => type === 'step_finished'), 'a repeated result was taken');
  }

  private commitByHand() {
    const { prepared, control } = this.run;
    if (
      !prepared ||
      this.openSteps().length > 0 ||
      this.machine.dirty ||
      control === 'merged' ||
      control === 'rejected'
    )
      return;
    this.machine.tip = this.dice.hash();
    this.send({ type: 'note_branch_tip', head: this.machine.tip });
  }

  private poll(change) {
    if (this.run.pullRequest?.state !== 'open' || this.openSteps().some(({ order }) => order.kind === 'forge')) return;
    change();
    this.send({ type: 'note_pull_request', report: this.machine.pull });
  }

  private act(command, { mustBeAccepted = false } = {}) {
    const { request } = command;
    const { actions, reason } = this.summary;
    let decision: ReturnType<typeof decide>;
    try {
      decision = decide(this.run, command, this.world);
    } catch (error) {
      if (error instanceof Refusal && !mustBeAccepted) return;
      throw error;
    }
    assert.ok(actions.includes(request.action), `${request.action} was accepted though not offered`);
    if (request.action === 'clear') this.oracle.operatorCleared(request, reason);
    this.take(decision);
  }

  private send(command) {
    return this.take(decide(this.run, command, this.world));
  }

  private take(decision) {
    if (decision.fault) throw decision.fault;
    const { run, events } = decision;
    this.run = run;
    this.summary = summaryOf(run);
    this.log.push(...events);
    for (const event of events) {
      if (event.type === 'agent_status') this.world.health = { ...this.world.health, [event.agent]: event };
      const step = event.order?.kind === 'agent' && run.steps.find(({ id }) => id === event.id);
      if (step)
        assert.doesNotMatch(briefFor(run, step, NO_EVIDENCE).text, /\bundefined\b|\[object /, 'a brief has a hole');
    }
    this.oracle.check(run, this.summary, events, this.machine);
    return decision;
  }
}
