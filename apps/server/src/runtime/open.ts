import { type AgentView, baseOf, type Overview, sandboxInEffect, WORKTREE } from '@countersign/shared';
import type { Logger } from 'pino';
import { workplaceOf } from '../core/jobs/work.ts';
import type { StepKey } from '../core/model/jobs.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { RunRecord } from '../core/model/run.ts';
import { batchLimitOf, INTAKE, isIntakePaused } from '../core/model/streams.ts';
import { agentToReset, healthAfterReset } from '../core/policy/agents/health.ts';
import { liveCallsByAgent } from '../core/scheduling/world.ts';
import { mergeQueuesOf } from '../core/views/merge-queue.ts';
import { viewOf } from '../core/views/run.ts';
import { secretsOnServer } from '../execution/secrets.ts';
import { openForge } from '../forge/open.ts';
import type { Home } from '../home.ts';
import { reportInsights } from '../insights/report.ts';
import { lengthened, Pruner } from '../retention/pruner.ts';
import { briefOf, transcriptOf } from '../retention/records.ts';
import { loadConfig } from '../settings/load.ts';
import type { Database } from '../store/database.ts';
import { Store } from '../store/store.ts';
import type { WriteQueue } from '../store/write-queue.ts';
import { repositories } from '../workspace/history/git-repositories.ts';
import type { ControlPlane } from './control-plane.ts';
import { openExecutor } from './executors.ts';
import { IssueIntake } from './forge/issue-intake.ts';
import { Lessons } from './lessons.ts';
import { Machine, type ScriptedTest } from './machine.ts';
import { testAgent } from './requests/agent-test.ts';
import { batchOf, readDigest } from './requests/digest.ts';
import { findingSources } from './requests/finding-sources.ts';
import { Requests } from './requests/requests.ts';
import { rerunRequestOf } from './requests/rerun.ts';
import { Worktrees } from './requests/worktrees.ts';
import { Runtime } from './runtime.ts';
import { ServerClock } from './server-clock.ts';
import { AgentWatch } from './watches/agent-watch.ts';
import { BaseWatch } from './watches/base-watch.ts';
import { BatchWatch } from './watches/batch-watch.ts';
import { ClockWatch } from './watches/clock-watch.ts';
import { watchConfig } from './watches/config-watch.ts';
import { MergedBranches } from './watches/merged-branches.ts';
import { RestingWorktrees } from './watches/resting-worktrees.ts';
import { SleepGuard } from './watches/sleep-guard.ts';

export interface ControlPlaneOptions {
  home: Home;
  env: NodeJS.ProcessEnv;
  database: Database;
  writes: WriteQueue;
  log: Logger;
  isScripted?: ScriptedTest;
}

export async function openControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { home, env, database, writes, log } = options;
  const readConfig = () => loadConfig(home, env);
  const secretsOf: Runtime['secretsOf'] = (run) => secretsOnServer({ settings: machine.settings, home, env }, run);
  const scrubberOf: ControlPlane['scrubberOf'] = async (id) =>
    (await secretsOf(id === null ? null : runtime.runs.get(id))).scrub;
  const forge = openForge({ env, log, scrubberOf, settings: () => runtime.machine.settings.github });
  const store = await writes.request(() => new Store(database, log, writes));
  const clock = new ServerClock();
  const machine = new Machine(store, await readConfig(), options.isScripted, clock);
  const refreshConfig = () => requests.refreshConfig();
  const runtime: Runtime = new Runtime(
    home,
    store,
    repositories,
    forge,
    machine,
    secretsOf,
    { env, refreshConfig },
    log,
  );
  const requests: Requests = new Requests(home, runtime, readConfig, env);
  const clockWatch = new ClockWatch(clock, runtime, log);
  await runtime.sandbox.check();
  const { executor, fleet } = await openExecutor(machine, {
    home,
    env,
    observer: runtime,
    freezeObserver: runtime,
    log,
    database,
    writes,
  });
  runtime.start(executor);
  const { runs, dispatcher } = runtime;
  const watches = [
    clockWatch,
    new IssueIntake(runtime, requests, log),
    new BaseWatch(runtime, log),
    new MergedBranches(runtime, log),
    new AgentWatch(runtime, { env, fleet }, log),
    new SleepGuard(runtime, env, fleet !== null),
    new RestingWorktrees(home, runtime, env, log),
  ];
  for (const watch of watches) watch.start();
  const batches = new BatchWatch(runtime, log);
  const pruner = new Pruner(home, runtime, log);
  const retention = async () => (await requests.refreshConfig()).machine.retention;
  // What a clock that is set forward skips is no age, and pruning cannot be undone.
  pruner.start(async () => lengthened(await retention(), Math.max(0, clock.totalChangeMs)));
  const stopWatchingConfig = watchConfig(home.config, refreshConfig, log);
  const find = (name: string): RunRecord => runs.get(store.runs.resolve(name));
  const worktrees = new Worktrees(home, runtime, env);
  const closing = new AbortController();
  void store.views.rebuildInBackground(closing.signal);

  return {
    fleet,
    lessons: new Lessons(runtime),
    async submit(request, by) {
      const submitted = await requests.submit(request, by);
      return { ...viewOf(runs.get(submitted.id)), ...submitted };
    },
    async act(run, request, by) {
      const { id, effect } = await requests.act(run, request, by);
      const restore = (): void => worktrees.restoreIfNeeded(id);
      if (request.action === 'take-over')
        writes.inBackground(restore, 'A worktree could not be restored', { runId: id });
      return { ...viewOf(runs.get(id)), effect };
    },
    worktree: (name) => worktrees.view(store.runs.resolve(name)),
    openWorktree: (name) => worktrees.open(store.runs.resolve(name)),
    preview: (actions, by) => requests.preview(actions, by),
    resetAgent(name, by) {
      const world = { shared: machine.shared, roster: machine.settings, now: clock.now() };
      const agent = agentToReset(world, name);
      dispatcher.record(...healthAfterReset(world, agent, by));
      return agentView(runtime, agent.name);
    },
    async testAgent(name) {
      const agent = (await requests.refreshConfig()).machine.agents[agentView(runtime, name).name];
      if (!agent) throw new Refusal('not_found', `There is no agent "${name}".`);
      return testAgent(runtime, agent, { env, hasFleet: fleet !== null });
    },
    async refreshSettings() {
      await requests.refreshConfig();
    },
    pauseIntake(paused, by) {
      if (paused !== isIntakePaused(machine.shared))
        dispatcher.record({ stream: 'switch', key: INTAKE, event: { type: 'intake', paused, by } });
      return overviewOf(runtime);
    },
    limitBatch(batch, usd, by) {
      if (usd !== batchLimitOf(machine.shared, batch))
        dispatcher.record({ stream: 'batch', key: batch, event: { type: 'batch_limit', batch, usd, by } });
      return batchOf(runtime, batch);
    },
    async turnSandboxOff(by) {
      await requests.turnSandboxOff(by);
      return overviewOf(runtime);
    },
    recordAction: (action, by, worker) => requests.recordAction(action, by, worker),
    prune: async (periods, dryRun) =>
      pruner.prune({ periods: { ...(await retention()), ...periods }, dryRun, insist: true }),

    run: (name) => viewOf(find(name)),
    runs: (request) => store.runs.page(request),
    runGroups: (request, withDetail) => store.runs.list.groups(request, withDetail),
    runFilterChoices: (archived) => store.runs.list.filterChoices(archived),
    neighbours: (name) => store.runs.list.neighboursOf(store.runs.resolve(name)),
    batches: () => store.runs.recentBatches().map((name) => batchOf(runtime, name)),
    digest: (request) => readDigest(runtime, request, Date.now()),
    settingsHistory: (name) => store.log.settingsOf(store.runs.resolve(name)),
    rerunRequest: (name) => rerunRequestOf(find(name), runs),
    previewSubmit: (request) => requests.previewSubmit(request),
    checkoutAt: async (path) => (await repositories.locate(path, undefined)).repo,
    related: (name) => store.runs.relatedTo(store.runs.resolve(name)),
    mergeQueues: () =>
      mergeQueuesOf(
        runs.groups.list('aroundMergeQueue'),
        store.runs.leftMergeQueue().map((id) => runs.abridged(id)),
      ),
    countByState: () => store.runs.countByState(),
    repositories: () => store.runs.recentRepositories(),
    overview: () => overviewOf(runtime),
    agentsInUse: () => agentsInUse(runtime),
    insights: async (request) => ({
      ...(await reportInsights(store.tallies, request, Date.now())),
      uncounted: store.views.runsLeft(store.tallies),
    }),
    machine: () => machine.settings,
    scrubberOf,
    events: (query) => store.log.publicEvents(query),
    actorsOf: (types) => store.log.actorsOf(types),
    now: () => clock.now(),
    latestSeq: () => store.log.latestSeq(),
    heartbeats: () => runtime.live.all(),
    transcript: async (run, stepId, offset, limit) => transcriptOf(home, stepKey(find(run), stepId), offset, limit),
    brief: async (run, stepId) => briefOf(home, stepKey(find(run), stepId)),
    async diff(name, from, to) {
      const run = find(name);
      const end = to === WORKTREE ? to : knownCommit(run, to ?? run.head);
      const start = knownCommit(run, from ?? baseOf({ base: run.base, heads: run.work.heads }, end));
      if (end !== WORKTREE) return runtime.evidence.diff(run.repo, start, end);
      const request = { runId: run.id, workplace: workplaceOf(run), from: start };
      const edits = await executor.diffWorktree(request, machine.surroundingsOf(run));
      return edits ?? { ...(await runtime.evidence.diff(run.repo, start, find(name).head)), to: end };
    },
    findingSources: async (name) => findingSources(repositories, find(name)),
    async issue(path, number) {
      await requests.refreshConfig();
      return forge.issue((await repositories.locate(path, undefined)).repo, number);
    },

    watch: (listener) => runtime.watch(listener),
    close({ endSteps }) {
      closing.abort();
      stopWatchingConfig();
      for (const watch of watches) watch.stop();
      batches.stop();
      pruner.stop();
      return runtime.close(endSteps);
    },
  };
}

function agentsInUse({ machine, runs }: Runtime): AgentView[] {
  const layers = [machine.config.layer, ...runs.all().map(({ settings }) => settings)];
  const named = new Set(layers.flatMap(({ writers = [], review }) => [...writers, ...(review?.reviewers ?? [])]));
  return machine
    .agents(Date.now(), liveCallsByAgent(runs.working()))
    .filter(({ name, tiers, adjudicator }) => tiers.length > 0 || adjudicator || named.has(name));
}

function overviewOf(runtime: Runtime): Overview {
  const { store, machine, runs } = runtime;
  const now = machine.clock.now();
  const { sandbox } = machine.settings;
  const problem = sandboxInEffect(machine.surroundingsOf(null)) === 'off' ? null : machine.sandbox.problem;
  return {
    needsOperator: store.runs.countIn('needs_operator'),
    working: runs.working().length,
    slots: machine.settings.concurrency,
    queued: runs.groups.count('queued'),
    intakePaused: isIntakePaused(machine.shared),
    sandbox,
    noSandbox: problem && { ...problem, mayTurnOff: sandboxInEffect(machine.settings) === 'auto' },
    troubles: runtime.troubles(),
    spentTodayUsd: machine.today(now).usd,
    spentTodayPartial: machine.today(now).lacksCost || machine.today(now).assumedUsd > 0,
    assumedTodayUsd: machine.today(now).assumedUsd,
    dailyUsd: machine.settings.dailyUsd,
    agents: machine.agents(now, liveCallsByAgent(runs.working())),
  };
}

function agentView({ machine, runs }: Runtime, name: string): AgentView {
  const agents = machine.agents(machine.clock.now(), liveCallsByAgent(runs.working()));
  const agent = agents.find((each) => each.name === name);
  if (!agent)
    throw new Refusal(
      'not_found',
      `There is no agent "${name}". The agents are: ${agents.map((each) => each.name).join(', ') || 'none'}.`,
    );
  return agent;
}

function stepKey(run: RunRecord, stepId: string): StepKey {
  if (!run.steps.some(({ id }) => id === stepId)) throw new Refusal('not_found', `The run has no step "${stepId}".`);
  return { runId: run.id, stepId };
}

function knownCommit(run: RunRecord, commit: string): string {
  const known = [run.base, ...run.work.heads.flatMap(({ head, base }) => [head, base])].find(
    (head) => commit.length >= 7 && head.startsWith(commit),
  );
  if (!known) throw new Refusal('invalid', `"${commit}" is neither the run's base nor one of its heads.`);
  return known;
}
