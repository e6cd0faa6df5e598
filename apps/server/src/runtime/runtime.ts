import type { Trouble } from '@countersign/shared';
import type { Logger } from 'pino';
import type { Command, Readings } from '../core/decision/decide.ts';
import type { StampedEvent } from '../core/model/events.ts';
import type { StepKey } from '../core/model/jobs.ts';
import type { LessonScope } from '../core/model/lessons.ts';
import type { StepResult } from '../core/model/results.ts';
import type { RunRecord } from '../core/model/run.ts';
import { liveSteps } from '../core/model/status.ts';
import { isOpen, onlyReadsHead, type Step } from '../core/model/steps.ts';
import { ownLessons } from '../core/model/streams.ts';
import { runsLandingWith } from '../core/policy/merge-groups.ts';
import type { Executor, StepObserver } from '../execution/executor.ts';
import type { FreezeObserver } from '../execution/local/executor.ts';
import { SILENT_RUNNER } from '../execution/local/freezes.ts';
import type { RunWithSecrets } from '../execution/secrets.ts';
import { secretsOnServer } from '../execution/secrets.ts';
import type { Forge } from '../forge/forge.ts';
import { openForge } from '../forge/open.ts';
import type { Home } from '../home.ts';
import { type Config, loadConfig } from '../settings/load.ts';
import type { Store } from '../store/store.ts';
import type { KnownSecrets } from '../workspace/commits/guard.ts';
import { repositories } from '../workspace/history/git-repositories.ts';
import type { Repositories } from '../workspace/history/repositories.ts';
import { ActiveRuns } from './active-runs.ts';
import { followAllowList } from './allow-list.ts';
import type { ControlPlane, LiveUpdate } from './control-plane.ts';
import { Dispatcher } from './dispatcher.ts';
import { Landings } from './landings.ts';
import { readLessonScope } from './lesson-scope.ts';
import type { Machine } from './machine.ts';
import { SubmissionWarnings } from './requests/submission-warnings.ts';
import { BaseBranches } from './steps/base-branches.ts';
import { BranchPushes } from './steps/branch-pushes.ts';
import { EvidenceReader } from './steps/evidence.ts';
import { Launcher } from './steps/launcher.ts';
import type { LiveSteps } from './steps/live-steps.ts';
import { readNewHead } from './steps/new-head.ts';
import { ResultReader } from './steps/result-reader.ts';
import { SandboxWatch } from './watches/sandbox-watch.ts';

const RETRY_STORE_MS = 2000;

/** Joins the dispatcher to the executor: orders go out, and what steps report comes back as commands and updates. */
export class Runtime implements StepObserver, FreezeObserver {
  readonly repositories: Repositories = repositories;
  readonly forge: Forge;
  readonly runs: ActiveRuns;
  readonly live: LiveSteps;
  readonly evidence: EvidenceReader;
  readonly dispatcher: Dispatcher;
  readonly sandbox: SandboxWatch;
  readonly pushes: BranchPushes;
  readonly bases: BaseBranches;
  readonly landings: Landings = new Landings(this);
  readonly submissionWarnings: SubmissionWarnings;
  private readonly results: ResultReader;
  private readonly listeners = new Set<(update: LiveUpdate) => void>();
  private isRunnerSilent = false;
  private connection: { executor: Executor; launcher: Launcher } | null = null;

  constructor(
    readonly home: Home,
    readonly env: NodeJS.ProcessEnv,
    readonly store: Store,
    readonly machine: Machine,
    readonly log: Logger,
  ) {
    const { secretsOf, scrubberOf } = this;
    this.forge = openForge({ env, log, scrubberOf, settings: () => machine.settings.github });
    this.live = machine.live;
    this.runs = new ActiveRuns(store);
    const lessonScope = (run: RunRecord): Promise<LessonScope> => readLessonScope(machine.shared, repositories, run);
    this.evidence = new EvidenceReader(
      repositories,
      home,
      (id) => this.runs.find(id),
      async (run) => ownLessons(machine.shared, await lessonScope(run)),
    );
    this.results = new ResultReader({
      runs: this.runs,
      evidence: this.evidence,
      repositories,
      secretsOf,
      lessonScope,
      log,
      openStep: (key) => this.openStep(key),
      followBranchDuring: (key) => this.followBranchDuring(key),
    });
    const reactions = {
      perform: (run: RunRecord, events: StampedEvent[]) => this.connection?.launcher.perform(run, events),
      notify: (update: LiveUpdate) => this.notify(update),
    };
    this.dispatcher = new Dispatcher(store, this.machine, this.runs, reactions, log);
    this.sandbox = new SandboxWatch({
      env,
      machine,
      refreshConfig: () => this.refreshConfig(),
      changed: () => this.machineChanged(),
      log,
    });
    this.pushes = new BranchPushes(env, secretsOf);
    this.bases = new BaseBranches(repositories, this.forge, (runId, command) =>
      this.dispatchInBackground(runId, command),
    );
    this.submissionWarnings = new SubmissionWarnings(repositories);
    store.writes.on('changed', () => this.notify({ runs: [], events: [] }));
  }

  /** The secrets of the machine, and of a run if one is given. */
  readonly secretsOf = (run: RunWithSecrets | null): Promise<KnownSecrets> =>
    secretsOnServer({ settings: this.machine.settings, home: this.home, env: this.env }, run);

  readonly scrubberOf: ControlPlane['scrubberOf'] = async (runId) =>
    (await this.secretsOf(runId === null ? null : this.runs.get(runId))).scrub;

  /** Picks up every run that was under way. */
  start(executor: Executor): void {
    const { forge, runs, machine, live, evidence, log } = this;
    const launcher = new Launcher({
      executor,
      forge,
      repositories: this.repositories,
      pushes: this.pushes,
      bases: this.bases,
      landings: this.landings,
      runs,
      machine,
      live,
      evidence,
      log,
      scanHistory: async (run, head) => ({
        findings: await this.repositories.scanHistory(run, head, await this.secretsOf(run)),
        files: await this.repositories.filesToLand(run, head),
      }),
      dispatchInBackground: (runId, command) => this.dispatchInBackground(runId, command),
      stored: () => this.store.writes.stored(),
      followBranchDuring: (key) => this.followBranchDuring(key),
      finish: (key, result) => this.finished(key, result),
    });
    this.connection = { executor, launcher };
    this.watch(({ runs, events }) => {
      if (runs.length > 0 || events.some(({ type }) => type !== 'activity')) launcher.followBatchLimits();
    });
    for (const id of this.store.runs.activeIds()) {
      try {
        launcher.recover(runs.get(id));
      } catch (error) {
        log.error({ err: error, runId: id }, 'A run could not be loaded, and is left as it is');
      }
    }
    this.interruptUnconfinedSteps();
    this.interruptStepsOutsideAllowList();
    this.dispatcher.reconsider();
  }

  async close(endSteps: boolean): Promise<void> {
    this.dispatcher.drain();

    this.sandbox.stop();
    if (endSteps) await this.interruptAll();
    const { connection } = this;
    this.store.writes.stopWaiting();
    if (endSteps) connection?.launcher.interruptOpenSteps();
    await connection?.launcher.flush();
    this.connection = null;
    await connection?.executor.close();
  }

  /** Dispatches a command as soon as the database takes it, and after all those that were given before. */
  dispatch(runId: string, command: Command): Promise<void> {
    return this.store.writes.write(() => this.dispatcher.dispatch(runId, command));
  }

  private dispatchInBackground(runId: string, command: Command): void {
    const fields = { runId, command: command.type };
    this.store.writes.inBackground(() => this.dispatcher.dispatch(runId, command), 'A command failed', fields);
  }

  /** Settings files are read whenever they are about to matter, so an edit needs no restart. */
  async refreshConfig(): Promise<Config> {
    const { machine } = this;
    const [before, config] = [machine.config, await loadConfig(this.home, this.env)];
    machine.config = config;
    if (config !== before && JSON.stringify(config.machine) !== JSON.stringify(before.machine)) this.machineChanged();
    await this.sandbox.check();
    return config;
  }

  /** After a change that is no event, as of the settings: waiting runs look again, and those watching are told. */
  private machineChanged(): void {
    if (this.connection) this.interruptStepsOutsideAllowList();
    this.dispatcher.reconsider();
    this.notify({ runs: [], events: [] });
  }

  watch(listener: (update: LiveUpdate) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Settles once the condition holds, which is asked again at every update. */
  until(holds: () => boolean): Promise<void> {
    if (holds()) return Promise.resolve();
    return new Promise((resolve) => {
      const stop = this.watch(() => {
        if (!holds()) return;
        stop();
        resolve();
      });
    });
  }

  activity: StepObserver['activity'] = ({ runId, stepId }, index, entries) => {
    this.notify({
      runs: [],
      events: entries.map((entry, place) => ({ type: 'activity', runId, stepId, index: index + place, ...entry })),
    });
  };

  progress: StepObserver['progress'] = (key, progress) => {
    const found = this.openStep(key);
    if (!found) return;
    const beat = this.live.beat(found.run, found.step, progress, this.machine.surroundingsOf(found.run).heartbeatMs);
    this.notify({ runs: [], events: [beat] });
    // Calls that run side by side draw on one budget.
    this.connection?.launcher.updateLimits(found.run, key.stepId);
    if (progress.refusedMessages)
      this.dispatchInBackground(key.runId, {
        type: 'note_refused_messages',
        id: key.stepId,
        messages: progress.refusedMessages,
      });
  };

  statusFile(key: StepKey, text: string): void {
    if (this.openStep(key)) this.dispatchInBackground(key.runId, { type: 'note_status_file', text });
  }

  silenceChanged(isSilent: boolean): void {
    this.isRunnerSilent = isSilent;
    this.notify({ runs: [], events: [] });
  }

  remedied(steps: StepKey[], message: string): void {
    for (const key of steps)
      if (this.openStep(key)) this.dispatchInBackground(key.runId, { type: 'note_warning', message });
  }

  troubles(): Trouble[] {
    const { trouble } = this.store.writes;
    const ofDatabase = trouble && { subject: 'database' as const, detail: trouble.detail, cure: trouble.cure };
    return [ofDatabase ?? [], this.isRunnerSilent ? SILENT_RUNNER : []].flat();
  }

  /** Tells the run if someone has committed to its branch, or if that has landed and is deleted. */
  async followBranch(runId: string): Promise<void> {
    const run = this.runs.get(runId);
    if (!run.work.prepared) return;
    const head = await this.repositories.tip(run.repo, run.branch);
    if (head === null) return this.landings.lookForForgotten(run);
    if (head === run.head) return;
    const readings = await readNewHead(this.repositories, run, { head, personsHead: head }, true);
    const note = (): void => {
      // A step that has begun meanwhile may have moved the branch itself.
      const now = this.runs.get(runId);
      if (now.head === run.head && now.steps.length === run.steps.length)
        this.dispatcher.dispatch(runId, { type: 'note_branch_tip', head, ...readings });
    };
    this.store.writes.inBackground(note, "A run's new head could not be stored", { runId });
  }

  finished(key: StepKey, result: StepResult): void {
    // The result is on disk, so after a close the next server finds it.
    if (!this.connection) return;
    this.live.forget(key);
    if (result.kind === 'aborted' && result.noSandbox) this.sandbox.noteRefusal(result.noSandbox);
    const reading = this.results.read(key, result);
    if (reading) reading.then((read) => this.storeResult(key, result, read));
    else this.storeResult(key, result);
  }

  private async followBranchDuring(key: StepKey): Promise<void> {
    try {
      const found = this.openStep(key);
      if (!found || !onlyReadsHead(found.step)) return;
      const { order } = found.step;
      const ids =
        order.kind === 'combine' ? runsLandingWith(order, { run: (id) => this.runs.get(id) }) : [found.run.id];
      for (const id of ids) await this.followBranch(id);
    } catch (error) {
      this.log.error({ err: error, ...key }, "A run's branch could not be read");
    }
  }

  private storeResult(key: StepKey, result: StepResult, read: Readings = {}): void {
    if (!this.connection) return;
    this.dispatch(key.runId, { type: 'finish_step', id: key.stepId, result, ...read }).catch((error) => {
      if (!this.connection) return;
      this.log.error({ err: error, ...key }, "A step's result could not be stored; trying again");
      setTimeout(() => this.storeResult(key, result, read), RETRY_STORE_MS).unref();
    });
  }

  private openStep({ runId, stepId }: StepKey): { run: RunRecord; step: Step } | null {
    if (!this.connection) return null;
    const run = this.runs.get(runId);
    const step = run.steps.find((each) => each.id === stepId && isOpen(each));
    return step ? { run, step } : null;
  }

  private notify(update: LiveUpdate): void {
    for (const listener of this.listeners) {
      try {
        listener(update);
      } catch (error) {
        this.log.error({ err: error }, 'An observer failed');
      }
    }
  }

  /** Where no sandbox works, a step that has outlived the last server may be unconfined: 0.1.0 did not ask. */
  private interruptUnconfinedSteps(): void {
    const { sandbox, settings } = this.machine;
    if (sandbox.problem && !settings.fleet) this.interruptSteps();
  }

  private interruptStepsOutsideAllowList(): void {
    try {
      followAllowList(this.home, this.machine.settings, () => this.interruptSteps());
    } catch (error) {
      this.log.error({ err: error }, 'The allow-list could not be compared with the last, or noted');
    }
  }

  private interruptSteps(): void {
    for (const { id } of this.runs.working()) this.dispatchInBackground(id, { type: 'interrupt' });
  }

  private async interruptAll(): Promise<void> {
    const isQuiet = (): boolean => this.runs.working().every((run) => liveSteps(run).length === 0);
    this.interruptSteps();
    await this.until(() => isQuiet() || this.store.writes.trouble !== null);
  }
}
