// The messages between a worker and the server. Temporal carries only a `Ticket`, so no brief, code or secret passes
// through it. The rest goes over HTTP, and it is always the worker that calls. The names of routes and fields are
// fixed: after an upgrade, a worker of the last release still hands in the steps that it has.
import { Diff, type FleetSettings, ProviderRetries, Telemetry, TranscriptEntry } from '@countersign/shared';
import { z } from 'zod';
import type { Job, StepLimits, Work } from '../../core/model/jobs.ts';
import { StepResult } from '../../core/model/results.ts';
import type { Surroundings } from '../executor.ts';

export const WORKER_API = '/worker/v1';
export const ACTIVITY = 'countersign.step';

/** Each start of a worker has a queue of its own, so it never meets the tasks of an earlier one. */
export const taskQueueOf = (instance: string): string => `countersign-${instance}`;

const Hash = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);
const RunId = z.string().regex(/^[\w-]{1,100}$/);

/** One worker's right to do one step. The server refuses it once it has given the worker up. */
export const Ticket = z.object({ runId: RunId, stepId: z.string().regex(/^\w[\w./-]*$/), id: z.uuid() });
export type Ticket = z.infer<typeof Ticket>;

/** Raise it when jobs or requests change their meaning. Two builds between releases can have one version. */
export const PROTOCOL = 4;

export const CheckIn = z.object({
  /** Stays the same for as long as the worker's home does. */
  homeId: z.uuid(),
  instance: z.uuid(),
  version: z.string().max(100),
  /** Absent from a worker that is older than the number. */
  protocol: z.int().optional(),
  host: z.string().max(255),
  slots: z.int().min(1),
  agents: z.array(z.string()),
  /** The runs that it has files of. */
  runs: z.array(RunId),
  leaving: z.boolean(),
});
export type CheckIn = z.infer<typeof CheckIn>;

export interface ServerInfo {
  name: string;
  settings: FleetSettings;
  /** The executable of each agent. */
  agents: Record<string, string>;
}

export type SyncWork = Extract<Work, { kind: 'sync' }>;

/** The settings, hooks and other files that decide how git behaves in a repository. */
export interface GitSetup {
  config: [key: string, value: string][];
  /** Paths in the git folder. */
  files: PackedFile[];
}

export interface PackedFile {
  path: string;
  mode: number;
  base64: string;
}

export interface JobDetails {
  job: Job;
  surroundings: Surroundings;
  gitSetup: GitSetup;
  /** The commits that the job refers to. */
  commits: string[];
  /** The user's branches that are at the base, so that an agent can name `main` as it would there. */
  branches: string[];
  /** The tip of the run's branch on the server. Null if there is no such branch yet. */
  tip: string | null;
  /**
   * The id of the run's location, which is new each time the run moves or loses a step. A worktree that was made under
   * another id is out of date.
   */
  locationId: string;
  /** A merge that stopped at a conflict, and that a new worktree must be in the middle of too. */
  merging: SyncWork | null;
  /** The ids of the run's tickets that are still valid. */
  valid: string[];
  orders: Orders;
}

/** The stop, limits and steers for a live step. It is the whole current state, so receiving it twice does no harm. */
export interface Orders {
  revision: string;
  cancel: 'stopped' | 'interrupted' | null;
  /** Null while they are the job's own. */
  limits: StepLimits | null;
  steers: { id: string; message: string }[];
  /** Requests for the difference between a commit and the run's worktree. */
  diffs: { id: string; from: string }[];
}

const WithTicket = z.object({ ticket: Ticket });

export const REQUESTS = {
  hello: z.object({}),
  'check-in': CheckIn,
  collect: WithTicket,
  bundle: WithTicket.extend({ has: z.array(Hash).max(1000) }),
  copies: WithTicket,
  /** A long poll: answered once there is a revision other than `followed`, or after a timeout. */
  orders: WithTicket.extend({ followed: z.string(), steered: z.array(z.string()) }),
  report: WithTicket.extend({
    /** The index of the first entry. */
    offset: z.int().min(0),
    entries: z.array(TranscriptEntry),
    progress: z
      .object({
        telemetry: Telemetry,
        elapsedMs: z.number(),
        idleMs: z.number(),
        retrying: ProviderRetries.optional(),
        waitingFor: z.string().optional(),
        refusedMessages: z.array(z.string()).optional(),
      })
      .nullable(),
    statusFile: z.string().nullable(),
  }),
  diff: WithTicket.extend({ id: z.string(), answer: z.union([Diff.nullable(), z.object({ error: z.string() })]) }),
  /** `kept` are commits that left the branch. A bundle, if one is needed, has been uploaded before. */
  'hand-in': WithTicket.extend({ result: StepResult, kept: z.array(Hash).max(1000) }),
};

export type WorkerRoute = keyof typeof REQUESTS;
export type RequestOf<R extends WorkerRoute> = z.infer<(typeof REQUESTS)[R]>;

/** The replies that are JSON. `bundle` returns a git bundle, and `copies` a `PackedFile` on each line. */
export interface Replies {
  hello: ServerInfo;
  /** `over` lists the runs whose files the worker can remove. */
  'check-in': ServerInfo & { over: string[] };
  collect: JobDetails;
  orders: Orders;
  /** How many entries of the transcript have arrived. */
  report: { stored: number };
  diff: Record<string, never>;
  'hand-in': { tip: string | null };
}

/** Where a result says that the run's branch now is. Null for a step that does not move it. */
export function headOf(result: StepResult): string | null {
  switch (result.kind) {
    case 'agent':
    case 'commit':
      return result.commit?.head ?? null;
    case 'prepare':
      return result.failure ? null : result.head;
    case 'undo':
    case 'sync':
    case 'release':
      return result.head;
    default:
      return null;
  }
}
