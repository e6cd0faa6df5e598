import type {
  ActionPreview,
  ActionReceipt,
  ActionRequest,
  AgentTest,
  AgentView,
  Batch,
  Diff,
  Digest,
  DigestRequest,
  FindingSource,
  Heartbeat,
  Insights,
  InsightsRequest,
  IssueTask,
  Lesson,
  LessonsRequest,
  ListedLesson,
  ListRequest,
  LiveEvent,
  MachineAction,
  MachineSettings,
  MergeQueue,
  NewLesson,
  Overview,
  PruneReport,
  RelatedRuns,
  RerunRequest,
  Run,
  RunFilterChoices,
  RunGroupPage,
  RunGroupsRequest,
  RunNeighbours,
  RunPage,
  RunSettings,
  RunState,
  RunSummary,
  StoredEvent,
  SubmitPreview,
  SubmitPreviewRequest,
  SubmitRequest,
  SubmittedRun,
  TranscriptPage,
  WorktreeView,
} from '@countersign/shared';
import type { LessonVerdict } from '../core/commands/lessons.ts';
import type { Fleet } from '../execution/fleet/fleet.ts';
import type { Scrubber } from '../execution/secrets.ts';
import type { EventQuery } from '../store/event-log.ts';

/** Null if the run has seen nothing that git-crypt encrypts, and `unknown` if what it saw cannot be told now. */
export type Decrypted = string[] | 'unknown' | null;

/** What one commit to the store, or one report from a live step, means for those watching. */
export interface LiveUpdate {
  events: LiveEvent[];
  /** The runs that changed. */
  runs: RunSummary[];
}

export type { EventQuery };

/**
 * Everything that the API can ask of the server. A run is named by its id or a unique prefix, and `by` is the caller's
 * name for the record. Every method throws a `Refusal` for what it will not do.
 */
export interface ControlPlane extends RunMethods, MachineMethods {
  /** Lets go, leaving live steps to the runner, or with `endSteps` ending them as `interrupted` first. */
  close(options: { endSteps: boolean }): Promise<void>;
}

export interface RunMethods {
  submit(request: SubmitRequest, by: string): Promise<SubmittedRun>;
  /** Gives the run acted on, or for `rerun` and `follow-up` the new one. */
  act(run: string, request: ActionRequest, by: string): Promise<ActionReceipt>;
  /** What these actions would do, one after the other. None of them is carried out. */
  preview(actions: { run: string; request: ActionRequest }[], by: string): Promise<ActionPreview[]>;
  /** Begins to restore a freed worktree, and keeps any from being pruned for another period. */
  openWorktree(run: string): WorktreeView;
  run(run: string): Run;
  worktree(run: string): WorktreeView;
  rerunRequest(run: string): RerunRequest;
  previewSubmit(request: SubmitPreviewRequest): Promise<SubmitPreview>;
  runs(request: ListRequest): RunPage;
  /** The dashboard's list. A search looks through each run's `detail` only `withDetail`. */
  runGroups(request: RunGroupsRequest, withDetail: boolean): RunGroupPage[];
  runFilterChoices(archived: boolean): RunFilterChoices;
  neighbours(run: string): RunNeighbours;
  /** Those that were added to last. */
  batches(): Batch[];
  digest(request: DigestRequest): Digest;
  /** All the settings that the run has had, with their secrets. */
  settingsHistory(run: string): RunSettings[];
  decryptedTexts(run: string): Promise<Decrypted>;
  related(run: string): RelatedRuns;
  mergeQueues(): MergeQueue[];
  countByState(): Partial<Record<RunState, number>>;
  /** Those of recent runs, latest first. */
  repositories(): string[];
  /** The latest heartbeat of each live step. */
  heartbeats(): Heartbeat[];
  /** A negative offset counts from the end. */
  transcript(run: string, stepId: string, offset: number, limit: number): Promise<TranscriptPage>;
  /** Null for a step that has none. */
  brief(run: string, stepId: string): Promise<string | null>;
  /** To the head, and from the base of `to`, unless given; each must be the base or one of the run's heads, or `to` the worktree. */
  diff(run: string, from?: string, to?: string): Promise<Diff>;
  findingSources(run: string): Promise<FindingSource[]>;
}

export interface MachineMethods {
  /** Null where every step runs on this machine. */
  fleet: Fleet | null;
  lessons: {
    list(request: LessonsRequest): Promise<ListedLesson[]>;
    add(request: NewLesson, by: string): Promise<Lesson>;
    decide(id: string, verdict: LessonVerdict): Promise<Lesson>;
  };
  resetAgent(name: string, by: string): AgentView;
  /** Makes one small real call, whose outcome counts for the agent's health. */
  testAgent(name: string): Promise<AgentTest>;
  /** Reads config.yaml and looks for the agent CLIs again. */
  refreshSettings(): Promise<void>;
  pauseIntake(paused: boolean, by: string): Overview;
  /** A batch can be given its limit before its first run. */
  limitBatch(batch: string, usd: number | null, by: string): Batch;
  turnSandboxOff(by: string): Promise<Overview>;
  /** Puts on the record an action that changes no run and no agent. */
  recordAction(action: MachineAction, by: string, worker?: string): void;
  /** The periods that are given take the place of those in the setting `retention`. */
  prune(periods: Partial<MachineSettings['retention']>, dryRun: boolean): Promise<PruneReport>;
  /** The real path of the top of the checkout that holds a folder. */
  checkoutAt(path: string): Promise<string>;
  overview(): Overview;
  /** Those in a tier, the adjudicators, and those that config.yaml or an active run names as a writer or reviewer. */
  agentsInUse(): AgentView[];
  insights(request: InsightsRequest): Promise<Insights>;
  machine(): MachineSettings;
  /** For text that leaves the machine. It knows the secrets of the run too, if one is named by its full id. */
  scrubberOf(runId: string | null): Promise<Scrubber>;
  events(query: EventQuery): StoredEvent[];
  stepSeqsOf(runId: string): number[];
  actorsOf(types: StoredEvent['type'][]): string[];
  /** For a delay that is stored. See `ServerClock`. */
  now(): number;
  latestSeq(): number;
  /** An open issue on the forge that the repository's remote leads to. */
  issue(repo: string, number: number): Promise<IssueTask>;
  /** Calls the listener after each commit, in order, in the same tick. Returns the way to stop. */
  watch(listener: (update: LiveUpdate) => void): () => void;
}
