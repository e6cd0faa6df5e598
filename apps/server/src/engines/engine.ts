import type { AgentSettings, Exit, Telemetry } from '@countersign/shared';
import type { AgentWork } from '../core/model/jobs.ts';
import type { Conversation } from '../core/model/results.ts';

export interface CallContext {
  runId: string;
  work: AgentWork;
  /** The executable and its leading arguments. The engine's own arguments follow them. */
  command: string[];
  worktree: string;
  /** An empty folder for this call alone, which the CLI can read and write. */
  scratch: string;
  /** The process's environment so far: the allow-list, the vendor's variables and the agent's `env`. */
  env: Record<string, string>;
  /** The process will run inside Countersign's sandbox. */
  confined: boolean;
}

/** What the runner offers to an engine's call. */
export interface CallHost {
  write(text: string): void;
  endInput(): void;
  addToTranscript(kind: 'text' | 'tool' | 'retry' | 'notice', text: string): void;
  /** Has the runner put the files of `launch.editedAtStart` back. To be called before the model is asked anything. */
  undoStartUpEdits(): void;
  /** Tells the runner that `telemetry()` has new figures. */
  usageChanged(): void;
  /** Tells the runner that the CLI has refused a message which `send` had taken. */
  messageRefused(message: string): void;
  /**
   * Tells the runner that the outcome is known. If the process does not exit, it is ended after five seconds, or at
   * once with `now`, and the outcome still counts.
   */
  settled(how?: 'now'): void;
}

export interface ProcessEnd {
  /** Null if the process died from a signal, or the runner ended it. */
  code: number | null;
  stderrTail: string;
}

export interface CallOutcome {
  /**
   * An empty answer is still `completed`. The runner decides on `empty_reply`, as it can ask git whether files changed.
   */
  exit: Exclude<Exit, 'lost' | 'idle' | 'empty_reply' | 'budget' | 'stopped' | 'interrupted'>;
  answer: string;
  /** The provider's or the CLI's error message. Null if `completed`. */
  message: string | null;
  resetAt: string | null;
  modelOnly: boolean;
  conversation: Conversation | null;
  resumeFailed: boolean;
  /** Those that `send` took, and that the CLI had neither taken up nor refused when it ended. */
  unreadMessages?: string[];
}

/** One call of an agent CLI, as a state machine over its pipes. It starts no process itself. */
export interface EngineCall {
  readonly launch: {
    command: string;
    args: string[];
    env: Record<string, string>;
    /** The CLI relies on the sandbox to keep it from writing to the worktree. */
    readOnly?: boolean;
    /** The files of the worktree that the CLI changes by itself as it starts. */
    editedAtStart?: string[];
  };
  /** The process is up: send it the brief. */
  start(): void;
  /** One line of stdout. Never throws: an unknown event is passed over. */
  line(text: string): void;
  /** One line of stderr. */
  errorLine(text: string): void;
  /** Sends a message to the working agent. False if the CLI does not support that, or has already finished. */
  send(message: string): boolean;
  /** Asks the CLI to stop and to say what it has used. False if it cannot be asked, and must simply be ended. */
  interrupt(): boolean;
  /** Resolves once every line so far has had its effect. */
  caughtUp(): Promise<void>;
  telemetry(): Telemetry;
  /**
   * Called once, after `caughtUp`, however the process ended. After a kill the runner overrides `exit`, and keeps the
   * rest.
   */
  conclude(end: ProcessEnd): CallOutcome;
}

export interface ProgramAnswer {
  succeeded: boolean;
  timedOut: boolean;
  /** Stdout and stderr together, as programs differ in which they use. */
  output: string;
}

/** Runs an agent's command with these arguments, outside any repository. */
export type AskCli = (...args: string[]) => Promise<ProgramAnswer>;

/** How a CLI chooses between its own login and the keys in its environment. */
export interface PaymentRules {
  /** The variables that hold a key which is billed by use. */
  keys: RegExp;
  /** Those of them that the CLI uses even if it has a login, in its order of preference. */
  keysBeforeLogin: string[];
  /** The login that this agent would use, as in "the Claude subscription". Must call no model. */
  findLogin(env: Record<string, string>, ask: AskCli, agent: AgentSettings): Promise<string | null>;
  /** The variables that the CLI's own settings tell it to read. */
  variablesInSettings(env: Record<string, string>): string[];
  /** The address that the CLI is told to use in place of its vendor's. It would send its login there too. */
  gateway(env: Record<string, string>): string | null;
}

/** How a person goes on with a writer's conversation in the CLI's own interface. */
export interface Resuming {
  /** The variables that say where the CLI keeps its conversations. They hold no secret. */
  folderVariables: string[];
  /**
   * No sandbox confines the CLI then, so these must keep out the hooks and servers that a writer left in the worktree.
   * `warning` says so if they cannot.
   */
  launch(conversation: { id: string; model: string | undefined; worktree: string }): {
    args: string[];
    env?: Record<string, string>;
    warning?: string | undefined;
  };
}

/** A CLI that Countersign looks for on PATH, and that `countersign doctor` checks. */
export interface AgentCli {
  executable: string;
  /** Its name in messages, such as "Claude Code". */
  label: string;
  /** The npm package that installs it. */
  packageName: string;
  /** The package does not work until its install script has run. */
  needsInstallScript?: true;
  /** The version of Node that the package needs, if Countersign itself runs on an older one. */
  oldestNode?: string;
  /** How to log in, as a sentence without its full stop. */
  loginAdvice: string;
  /** Must call no model, so that it costs nothing. */
  hasLogin(env: Record<string, string>, ask: AskCli): Promise<boolean>;
  /** For a CLI that runs commands in a sandbox of its own while Countersign's is off: why that cannot start, if so. */
  ownSandboxFailure?(ask: AskCli): Promise<string | null>;
  payment: PaymentRules;
  /** Null if a person cannot. */
  resuming: Resuming | null;
  /**
   * The agents that exist, by name, when the CLI is on PATH and `config.yaml` lists none. Give two, so that this CLI
   * alone supplies a writer and a reviewer. Avoid naming an exact model, which some logins refuse.
   */
  defaultAgents: Record<string, Omit<AgentSettings, 'engine'>>;
}

/** Gives the text of a user's login, with only as much of a confined process's version as renews it. */
export type Renewal = (users: string, changed: string) => string;

export interface ConversationFolder {
  path: string;
  /** Where the CLI finds it, if that is not at `path`. The folder must then exist. */
  seenAt?: string;
}

/** The files of a CLI, and what the sandbox does with each. Whatever else the CLI writes in its folder is thrown away. */
export interface CliFiles {
  /** Where it keeps its login, settings and conversations. Every other process finds that hidden. */
  folder(env: NodeJS.ProcessEnv): string;
  /** By their names, the files in that folder that hold its logins. */
  logins: Record<string, Renewal>;
  /** Matches the names in that folder that are read-only: settings, instructions, hooks and the like. */
  settings: RegExp;
  /** The folders in which this call's conversation is kept. They are writable, so each should hold little else. */
  conversations(context: CallContext): ConversationFolder[];
  /** Within that folder, one that only Countersign makes, with a folder of conversations for each `nameOfWorktree`. */
  ownConversations: string | null;
  /** Other folders that it writes in. A confined call gets empty ones, which are thrown away. */
  scratchFolders(env: NodeJS.ProcessEnv): string[];
  /** What it reads outside its folder. */
  alsoReads(env: NodeJS.ProcessEnv): string[];
  /**
   * Matches the files and folders of a repository that configure or instruct it even as a reader, for want of a switch.
   * They are renamed while it reads. Null if its arguments keep them all out.
   */
  loadedByReader(env: NodeJS.ProcessEnv): RegExp | null;
}

/** All that the rest of Countersign knows of an engine. No field is optional, so the compiler asks for each. */
export interface Engine {
  /** Null for an engine with no CLI of its own. */
  cli: AgentCli | null;
  /** The engine can drive many programs, so each agent must name its own in `command`. */
  requiresCommand: boolean;
  /** False if an agent's `effort` has no effect. */
  takesEffort: boolean;
  /** The `family` of an agent whose model does not reveal it. Null where the CLI serves many vendors. */
  defaultFamily: string | null;
  /** The `account` of an agent on the CLI's usual login. `settings/accounts.ts` tells other logins from it. */
  defaultAccount(agentName: string, agent: AgentSettings): string;
  /** Whether a variable of the server's environment belongs to this engine's vendor, and so is passed on. */
  ownsVariable(name: string): boolean;
  /** What the CLI must reach to call its model, as entries of the allow-list. `env` holds nothing of a run's. */
  hosts(env: Record<string, string>, agent: AgentSettings): string[];
  /** Null for an engine with no CLI of its own. */
  files: CliFiles | null;
  open(context: CallContext, host: CallHost): Promise<EngineCall>;
}
