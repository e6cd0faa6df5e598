import type { Exit, Telemetry } from '@countersign/shared';
import type { AgentWork } from '../core/model/jobs.ts';
import type { Conversation } from '../core/model/results.ts';

export interface CallContext {
  runId: string;
  work: AgentWork;
  worktree: string;
  /** An empty folder for this call alone, which the CLI can read and write. */
  scratch: string;
  /** The process's environment so far: the allow-list, the vendor's variables and the agent's `env`. */
  env: Record<string, string>;
  /** The process will run inside Countersign's sandbox. */
  confined: boolean;
}

/** The runner's side of a call. */
export interface CallHost {
  write(text: string): void;
  endInput(): void;
  /** Adds to the transcript. */
  addToTranscript(kind: 'text' | 'tool' | 'retry' | 'notice', text: string): void;
  /** `telemetry()` has new figures. */
  usageChanged(): void;
  /** The outcome is known. A process that lingers is ended after five seconds, or `now`, and the outcome stands. */
  settled(how?: 'now'): void;
}

export interface ProcessEnd {
  /** Null after a signal, and while the process had to be ended by the runner. */
  code: number | null;
  stderrTail: string;
}

export interface CallOutcome {
  /** `completed` with an empty answer is the runner's to judge, as only git knows whether anything changed. */
  exit: Exclude<Exit, 'lost' | 'idle' | 'empty_reply' | 'budget' | 'stopped' | 'interrupted'>;
  answer: string;
  /** The provider's or the CLI's words, unless `completed`. */
  message: string | null;
  resetAt: string | null;
  modelOnly: boolean;
  conversation: Conversation | null;
  resumeFailed: boolean;
}

/** One call of an agent CLI, as a state machine over its pipes. It starts no process itself. */
export interface EngineCall {
  /** `readOnly`: the CLI relies on the sandbox to keep it from writing to the worktree. */
  readonly launch: { command: string; args: string[]; env: Record<string, string>; readOnly?: boolean };
  /** The process is up: send it the brief. */
  start(): void;
  /** One line of stdout. Never throws: an unknown event is passed over. */
  line(text: string): void;
  /** One line of stderr. */
  errorLine(text: string): void;
  /** A live message. False where the CLI takes none, or no longer does. */
  send(message: string): boolean;
  telemetry(): Telemetry;
  /** Called once, however the process ended. After a kill the runner overrides `exit`, and keeps the rest. */
  conclude(end: ProcessEnd): CallOutcome;
}

export interface Engine {
  /** The CLI's name on PATH. */
  executable: string | null;
  /** Whether a variable of the server's environment is this vendor's, and so is passed on. */
  ownsVariable(name: string): boolean;
  /** The CLI's own state, which stays writable in the sandbox. */
  statePaths(env: Record<string, string>): string[];
  open(context: CallContext, host: CallHost): Promise<EngineCall>;
}
