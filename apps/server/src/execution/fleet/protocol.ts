// What a worker and the control plane say to each other. Temporal carries only a `Ticket`, so no brief, code or secret
// passes through it; the rest goes over HTTP, and it is always the worker that calls.
import { type FleetSettings, Telemetry, TranscriptEntry } from '@countersign/shared';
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

/** One worker's right to do one step. Once the control plane has given the worker up, it opens nothing. */
export const Ticket = z.object({ runId: RunId, stepId: z.string().regex(/^\w[\w./-]*$/), id: z.uuid() });
export type Ticket = z.infer<typeof Ticket>;

export const CheckIn = z.object({
  /** Stays the same for as long as the worker's home does. */
  homeId: z.uuid(),
  instance: z.uuid(),
  version: z.string().max(100),
  host: z.string().max(255),
  slots: z.int().min(1),
  agents: z.array(z.string()),
  /** The runs of which it keeps anything. */
  runs: z.array(RunId),
  leaving: z.boolean(),
});
export type CheckIn = z.infer<typeof CheckIn>;

export interface Welcome {
  name: string;
  settings: FleetSettings;
  /** The executable of each agent. */
  agents: Record<string, string>;
}

export type SyncWork = Extract<Work, { kind: 'sync' }>;

/** What a repository has beside its commits that decides how git behaves in it. */
export interface Furnishings {
  config: [key: string, value: string][];
  /** Paths in the git folder. */
  files: PackedFile[];
}

export interface PackedFile {
  path: string;
  mode: number;
  base64: string;
}

export interface Assignment {
  job: Job;
  surroundings: Surroundings;
  furnishings: Furnishings;
  /** Those that the job names. */
  commits: string[];
  /** The user's branches that are at the base, so that an agent can name `main` as it would there. */
  branches: string[];
  /** Of the run's branch in the repository. Null if there is none. */
  tip: string | null;
  /** Changes when the run moves or loses a step. A worktree of another tenure is out of date. */
  tenure: string;
  /** A merge that stopped at a conflict, and that a new worktree must be in the middle of too. */
  merging: SyncWork | null;
  /** The run's tickets that still count. */
  valid: string[];
  orders: Orders;
}

/** All that is asked of a live step. It is a state and not a stream, so hearing it twice does no harm. */
export interface Orders {
  revision: string;
  cancel: 'stopped' | 'interrupted' | null;
  /** Null while they are the job's own. */
  limits: StepLimits | null;
  steers: { id: string; message: string }[];
}

const OfTicket = z.object({ ticket: Ticket });

export const REQUESTS = {
  hello: z.object({}),
  'check-in': CheckIn,
  collect: OfTicket,
  bundle: OfTicket.extend({ has: z.array(Hash).max(1000) }),
  copies: OfTicket,
  /** Answered once there are orders beyond `followed`, or after a while. */
  orders: OfTicket.extend({ followed: z.string(), steered: z.array(z.string()) }),
  report: OfTicket.extend({
    /** The index of the first entry. */
    offset: z.int().min(0),
    entries: z.array(TranscriptEntry),
    progress: z.object({ telemetry: Telemetry, elapsedMs: z.number(), idleMs: z.number() }).nullable(),
    statusFile: z.string().nullable(),
  }),
  /** `kept` are commits that left the branch. A bundle, if one is needed, has been uploaded before. */
  'hand-in': OfTicket.extend({ result: StepResult, kept: z.array(Hash).max(1000) }),
};

export type Call = keyof typeof REQUESTS;
export type RequestOf<C extends Call> = z.infer<(typeof REQUESTS)[C]>;

/** Of the calls that are answered with JSON. `bundle` gives a git bundle, and `copies` a `PackedFile` on each line. */
export interface Replies {
  hello: Welcome;
  /** `over`: runs that the worker need keep nothing of. */
  'check-in': Welcome & { over: string[] };
  collect: Assignment;
  orders: Orders;
  /** How many entries of the transcript have arrived. */
  report: { stored: number };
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
