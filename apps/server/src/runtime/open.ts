import type { Logger } from 'pino';
import type { StepKey } from '../core/model/jobs.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { RunRecord } from '../core/model/run.ts';
import { batchLimitOf } from '../core/model/streams.ts';
import { mergeQueuesOf } from '../core/views/merge-queue.ts';
import { viewOf } from '../core/views/run.ts';
import type { Executor } from '../execution/executor.ts';
import type { Fleet } from '../execution/fleet/fleet.ts';
import type { Home } from '../home.ts';
import { reportInsights } from '../insights/report.ts';
import { Pruner } from '../retention/pruner.ts';
import { briefOf, transcriptOf } from '../retention/records.ts';
import { loadConfig } from '../settings/load.ts';
import type { Database } from '../store/database.ts';
import { Store } from '../store/store.ts';
import type { WriteQueue } from '../store/write-queue.ts';
import type { ControlPlane, MachineMethods, RunMethods } from './control-plane.ts';
import { openExecutor } from './executors.ts';
import { CommitStatuses } from './forge/commit-statuses.ts';
import { IssueIntake } from './forge/issue-intake.ts';
import { IssueLabels } from './forge/issue-labels.ts';
import { PullRequestWatch } from './forge/pull-request-watch.ts';
import { Machine, type ScriptedTest } from './machine.ts';
import { DecryptedTexts } from './requests/decrypted-texts.ts';
import { diffOf } from './requests/diff.ts';
import { batchOf, readDigest } from './requests/digest.ts';
import { findingSources } from './requests/finding-sources.ts';
import { Lessons } from './requests/lessons.ts';
import { MachineRequests } from './requests/machine-requests.ts';
import { Requests } from './requests/requests.ts';
import { rerunRequestOf } from './requests/rerun.ts';
import { Worktrees } from './requests/worktrees.ts';
import { Runtime } from './runtime.ts';
import { ServerClock } from './server-clock.ts';
import { AgentWatch } from './watches/agent-watch.ts';
import { BaseWatch } from './watches/base-watch.ts';
import { BatchWatch } from './watches/batch-watch.ts';
import { ClockWatch } from './watches/clock-watch.ts';
import { configWatch } from './watches/config-watch.ts';
import { ForgottenLandings } from './watches/forgotten-landings.ts';
import { LandingWatch } from './watches/landing-watch.ts';
import { MergedBranches } from './watches/merged-branches.ts';
import { RestingWorktrees } from './watches/resting-worktrees.ts';
import { SleepGuard } from './watches/sleep-guard.ts';
import type { Watch } from './watches/watch.ts';

export interface ControlPlaneOptions {
  home: Home;
  env: NodeJS.ProcessEnv;
  database: Database;
  writes: WriteQueue;
  log: Logger;
  isScripted?: ScriptedTest;
}

/** Puts the runtime together, picks up its runs and starts its watches. */
export async function openControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { home, env, database, writes, log } = options;
  const store = await writes.request(() => new Store(database, log, writes));
  const clock = new ServerClock();
  const machine = new Machine(store, await loadConfig(home, env), options.isScripted, clock);
  const runtime = new Runtime(home, env, store, machine, log);
  const clockWatch = new ClockWatch(clock, runtime);
  await runtime.sandbox.check();
  const { executor, fleet } = await openExecutor(machine, {
    home,
    env,
    log,
    database,
    writes,
    observer: runtime,
    freezeObserver: runtime,
  });
  const requests = new Requests(runtime);
  const pruner = new Pruner(runtime, clock);
  const watches: Watch[] = [
    clockWatch,
    new PullRequestWatch(runtime),
    new CommitStatuses(runtime),
    new IssueLabels(runtime),
    new IssueIntake(runtime, requests),
    new BaseWatch(runtime),
    new LandingWatch(runtime),
    new ForgottenLandings(runtime),
    new MergedBranches(runtime),
    new AgentWatch(runtime, { env, fleet }, log),
    new SleepGuard(runtime, env, fleet !== null),
    new RestingWorktrees(home, runtime, env, log),
    new BatchWatch(runtime),
    pruner,
    configWatch(runtime),
  ];
  runtime.start(executor);
  for (const watch of watches) watch.start();
  const closing = new AbortController();
  void store.views.rebuildInBackground(closing.signal);
  return {
    ...runMethods(runtime, requests, executor),
    ...machineMethods(runtime, fleet, pruner),
    close({ endSteps }) {
      closing.abort();
      for (const watch of watches) watch.stop();
      return runtime.close(endSteps);
    },
  };
}

function runMethods(runtime: Runtime, requests: Requests, executor: Executor): RunMethods {
  const { home, store, runs, repositories } = runtime;
  const find = (name: string): RunRecord => runs.get(store.runs.resolve(name));
  const worktrees = new Worktrees(runtime);
  const decrypted = new DecryptedTexts(runtime);
  return {
    async submit(request, by) {
      const submitted = await requests.submit(request, by);
      return { ...viewOf(runs.get(submitted.id)), ...submitted };
    },
    async act(run, request, by) {
      const { id, effect } = await requests.act(run, request, by);
      const restore = (): void => worktrees.restoreIfNeeded(id);
      if (request.action === 'take-over')
        store.writes.inBackground(restore, 'A worktree could not be restored', { runId: id });
      return { ...viewOf(runs.get(id)), effect };
    },
    worktree: (name) => worktrees.view(store.runs.resolve(name)),
    openWorktree: (name) => worktrees.open(store.runs.resolve(name)),
    preview: (actions, by) => requests.preview(actions, by),
    run: (name) => viewOf(find(name)),
    runs: (request) => store.runs.page(request),
    runGroups: (request, withDetail) => store.runs.list.groups(request, withDetail),
    runFilterChoices: (archived) => store.runs.list.filterChoices(archived),
    neighbours: (name) => store.runs.list.neighboursOf(store.runs.resolve(name)),
    batches: () => store.runs.recentBatches().map((name) => batchOf(runtime, name)),
    digest: (request) => readDigest(runtime, request, Date.now()),
    settingsHistory: (name) => store.log.settingsOf(store.runs.resolve(name)),
    decryptedTexts: (name) => decrypted.of(name),
    rerunRequest: (name) => rerunRequestOf(find(name), runs),
    previewSubmit: (request) => requests.previewSubmit(request),

    related: (name) => store.runs.relatedTo(store.runs.resolve(name)),
    mergeQueues: () =>
      mergeQueuesOf(
        runs.groups.list('aroundMergeQueue'),
        store.runs.leftMergeQueue().map((id) => runs.abridged(id)),
      ),
    countByState: () => store.runs.countByState(),
    repositories: () => store.runs.recentRepositories(),
    heartbeats: () => runtime.live.all(),
    transcript: async (run, stepId, offset, limit) => transcriptOf(home, stepKey(find(run), stepId), offset, limit),
    brief: async (run, stepId) => briefOf(home, stepKey(find(run), stepId)),
    diff: async (name, from, to) => diffOf(runtime, executor, find(name), { from, to }),
    findingSources: async (name) => findingSources(repositories, find(name)),
  };
}

function machineMethods(runtime: Runtime, fleet: Fleet | null, pruner: Pruner): MachineMethods {
  const { store, machine, dispatcher, repositories, forge } = runtime;
  const requests = new MachineRequests(runtime, fleet !== null);
  const checkoutAt = async (path: string): Promise<string> => (await repositories.locate(path, undefined)).repo;
  return {
    fleet,
    lessons: new Lessons(runtime),
    overview: () => requests.overview(),
    agentsInUse: () => requests.agentsInUse(),
    resetAgent: (name, by) => requests.resetAgent(name, by),
    testAgent: (name) => requests.testAgent(name),
    pauseIntake: (paused, by) => requests.pauseIntake(paused, by),
    turnSandboxOff: (by) => requests.turnSandboxOff(by),
    recordAction: (action, by, worker) => requests.recordAction(action, by, worker),
    async refreshSettings() {
      await runtime.refreshConfig();
    },
    limitBatch(batch, usd, by) {
      if (usd !== batchLimitOf(machine.shared, batch))
        dispatcher.record({ stream: 'batch', key: batch, event: { type: 'batch_limit', batch, usd, by } });
      return batchOf(runtime, batch);
    },
    async prune(periods, dryRun) {
      const { retention } = (await runtime.refreshConfig()).machine;
      return pruner.prune({ periods: { ...retention, ...periods }, dryRun, insist: true });
    },
    insights: async (request) => ({
      ...(await reportInsights(store.tallies, request, Date.now())),
      uncounted: store.views.runsLeft(store.tallies),
    }),
    machine: () => machine.settings,
    scrubberOf: runtime.scrubberOf,
    events: (query) => store.log.publicEvents(query),
    stepSeqsOf: (runId) => store.log.stepSeqsOf(runId),
    actorsOf: (types) => store.log.actorsOf(types),
    now: () => machine.clock.now(),
    latestSeq: () => store.log.latestSeq(),
    checkoutAt,
    async issue(path, number) {
      await runtime.refreshConfig();
      return forge.issue(await checkoutAt(path), number);
    },
    watch: (listener) => runtime.watch(listener),
  };
}

function stepKey(run: RunRecord, stepId: string): StepKey {
  if (!run.steps.some(({ id }) => id === stepId)) throw new Refusal('not_found', `The run has no step "${stepId}".`);
  return { runId: run.id, stepId };
}
