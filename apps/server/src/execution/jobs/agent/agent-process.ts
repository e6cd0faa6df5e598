import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cutOff, type Exit, formatCount, NO_TELEMETRY } from '@countersign/shared';
import { describeRefusedHosts } from '@countersign/shared/wording';
import type { AgentWork } from '../../../core/model/jobs.ts';
import type { AgentResult } from '../../../core/model/results.ts';
import { isTemporaryError } from '../../../core/patterns/temporary-errors.ts';
import type { CallHost, EngineCall } from '../../../engines/engine.ts';
import { commandOf, engineOf } from '../../../engines/registry.ts';
import { hasCode } from '../../../error-code.ts';
import { readExchangeFile, removeExchangeFile, writeExchangeFile } from '../../../workspace/exchange-folder.ts';
import { removeTree, unlock } from '../../../workspace/files/folders.ts';
import { clock } from '../../clock.ts';
import { findExecutable } from '../../executables.ts';
import { diskFault } from '../../machine-faults.ts';
import { STARTER_NAME } from '../../network/network-view.ts';
import { withheldNotice } from '../../payment.ts';
import type { Child } from '../../processes/child.ts';
import { Tail } from '../../processes/lines.ts';
import { CliFolder } from '../../sandbox/cli-folder.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import type { JobContext } from '../context.ts';
import type { JobOutcome, LiveAgentCall, RunningStep } from '../step.ts';
import { agentEnvironment, searchPathOf } from './agent-environment.ts';
import { withOwnInterpreter } from './agent-tools.ts';
import { type CallState, LimitWatch, wrapUpMessage } from './limits.ts';
import { saveBeforeStartUp, undoStartUpEdits } from './start-up-edits.ts';

/** An agent call's result, without the fields that come from looking at the worktree afterwards. */
export type AgentProcessResult = Omit<JobOutcome<AgentResult>, 'commit' | 'tampered' | 'failure'> & {
  failure: NonNullable<AgentResult['failure']>;
};

/** This large because a tool's result may hold a whole image. */
export const MAX_LINE_BYTES = 16 << 20;
const TAIL_CHARS = 4000;
const EXIT_GRACE_MS = 5000;
const INTERRUPT_GRACE_MS = 2000;
const FAILURES_OF_LOGIN: Exit[] = ['auth', 'billing', 'unknown_model'];
const BRIEF_UNREAD = 'The agent answered without reading its whole brief from stdin, so the answer does not count.';

const isFile = (word: string): boolean =>
  word.startsWith('/') && word.length < 256 && (statSync(word, { throwIfNoEntry: false })?.isFile() ?? false);

/** Whether the sandbox itself says that it could not start the program. */
const neverStarted = (code: number | null, stderr: string): boolean =>
  code === 1 ? stderr.startsWith('bwrap: execvp ') : code === 127 && stderr.startsWith(`${STARTER_NAME}: `);

/** Runs one agent process: passes its output to the engine, and enforces the step's limits. */
export class AgentProcess implements CallHost, LiveAgentCall {
  readonly refusedMessages: string[] = [];
  private readonly stdout = new Tail(TAIL_CHARS);
  private readonly stderr = new Tail(TAIL_CHARS);
  private readonly watch = new LimitWatch();
  private call: EngineCall | undefined;
  private child: Child | undefined;
  private cliFolder: CliFolder | undefined;
  private cancelExitTimer: (() => void) | undefined;
  /** How long the step had run when the process began. */
  private startedAtMs = 0;
  private hadToBeEnded = false;
  private gotWholeBrief = false;
  private toldToWrapUp = false;
  private withheldKeys: string[] = [];
  private hosts: string[] = [];
  private refusedSince: (() => string[]) | undefined;
  private statusFile: string | null;

  constructor(
    private readonly step: RunningStep,
    private readonly context: JobContext,
    private readonly work: AgentWork,
  ) {
    this.statusFile = work.statusFile;
  }

  async run(): Promise<AgentProcessResult> {
    const { step, work } = this;
    const { path: worktree } = this.context.location;
    step.stopAtFault(diskFault(step.folders));
    removeExchangeFile(worktree, 'wrap-up');
    if (work.statusFile !== null) writeExchangeFile(worktree, 'STATUS.md', work.statusFile);
    if (work.checkLog) writeExchangeFile(worktree, 'check.log', work.checkLog);
    else removeExchangeFile(worktree, 'check.log');
    const scratch = join(step.folder, 'scratch');
    mkdirSync(scratch, { recursive: true });
    try {
      const engine = engineOf(work.agent);
      const { env, hosts, withheldKeys } = await agentEnvironment(step, this.context, work);
      this.hosts = hosts;
      this.withheldKeys = withheldKeys;
      const callContext = {
        runId: step.job.key.runId,
        work,
        command: commandOf(work.agent),
        worktree,
        scratch,
        env,
        confined: this.context.isConfined,
      };
      if (engine.files && callContext.confined) this.cliFolder = new CliFolder(step.folder, engine.files, callContext);
      this.call = await engine.open(callContext, this);
      step.signal.throwIfAborted();
      const { editedAtStart } = this.call.launch;
      if (editedAtStart) saveBeforeStartUp(step.folder, worktree, editedAtStart);
      step.saveProgress({ agent: { telemetry: NO_TELEMETRY, hasStatusFile: work.statusFile !== null } });
      return await this.supervise(this.call, scratch);
    } finally {
      this.cancelExitTimer?.();
      unlock(worktree);
      this.undoEditsOfFailedStart();
      await this.cliFolder?.close().catch(this.reportLoginError);
      await removeTree(scratch).catch((error: Error) => process.emitWarning(error));
    }
  }

  write(text: string): void {
    // Engines wrap or escape the brief, so it is known by its length: no other message is as long.
    this.child?.write(text, () => {
      this.gotWholeBrief ||= text.length >= this.work.brief.length;
    });
  }

  endInput(): void {
    this.child?.endInput();
  }

  addToTranscript(kind: 'text' | 'tool' | 'retry' | 'notice', text: string): void {
    const telemetry = this.call?.telemetry();
    this.step.transcript.add(kind, text, telemetry?.contextPercent);
    if (kind !== 'notice') this.step.recordRetry(kind === 'retry' ? text : null);
    if (telemetry && kind === 'tool') this.step.recordTelemetry(telemetry);
  }

  undoStartUpEdits(): void {
    if (this.call?.launch.editedAtStart) undoStartUpEdits(this.step.folder);
  }

  usageChanged(): void {
    if (!this.call) return;
    this.step.recordTelemetry(this.call.telemetry());
    // Deferred, because the agent's answer may be the next line of the output that is being read.
    queueMicrotask(() => this.enforce());
  }

  messageRefused(message: string): void {
    this.refusedMessages.push(message);
    this.step.report();
  }

  settled(how?: 'now'): void {
    const end = (): void => {
      this.hadToBeEnded ||= this.child?.hasExited === false;
      this.child?.end();
    };
    this.cancelExitTimer ??= clock.after(EXIT_GRACE_MS, end);
    if (how === 'now') end();
  }

  steer(message: string): boolean {
    const delivered = this.isWorking && (this.call?.send(message) ?? false);
    if (delivered) this.step.transcript.add('notice', `Sent to the agent: ${message}`);
    return delivered;
  }

  idleMs(): number {
    return this.child && !this.child.hasExited ? clock.now() - this.child.lastOutputAt : 0;
  }

  checkLimits(): void {
    if (this.child?.hasExited) return;
    this.enforce();
    this.watchStatusFile();
  }

  /** False once the outcome is known. Limits and live messages no longer apply from then on. */
  private get isWorking(): boolean {
    return this.child?.hasExited === false && !this.cancelExitTimer && !this.step.endReason;
  }

  /** The call's result must be given even if this fails. */
  private undoEditsOfFailedStart(): void {
    try {
      this.undoStartUpEdits();
    } catch (error) {
      this.addToTranscript('notice', (error as Error).message);
    }
  }

  private readonly reportLoginError = (error: Error): void =>
    this.step.transcript.add('notice', `The CLI's files could not be kept in step with your own: ${error.message}`);

  private enforce(): void {
    if (!this.call || !this.isWorking) return;
    const { step } = this;
    const state: CallState = {
      isWriter: this.work.commit !== null,
      telemetry: this.call.telemetry(),
      elapsedMs: step.elapsedMs,
      callMs: step.elapsedMs - this.startedAtMs,
      idleMs: this.idleMs(),
    };
    const endReason = this.watch.reasonToEnd(state, step.limits);
    if (endReason) step.end(endReason);
    else this.adviseWrapUp(wrapUpMessage(state, step.limits));
  }

  private adviseWrapUp(message: string | null): void {
    if (this.toldToWrapUp === (message !== null)) return;
    this.toldToWrapUp = message !== null;
    const { path } = this.context.location;
    try {
      if (message === null) removeExchangeFile(path, 'wrap-up');
      else writeExchangeFile(path, 'wrap-up', `${message}\n`);
    } catch (error) {
      this.addToTranscript('notice', `The wrap-up file could not be changed: ${(error as Error).message}`);
    }
    const text = message ?? 'The budget was extended. There is no need to wrap up: go on with the task.';
    if (!this.steer(text)) this.addToTranscript('notice', text);
  }

  private watchStatusFile(): void {
    if (this.work.statusFile === null) return;
    const found = readExchangeFile(this.context.location.path, 'STATUS.md');
    // An empty file is probably being rewritten right now, and is ignored.
    const text = found && this.step.scrub(found);
    if (!text || text === this.statusFile) return;
    this.statusFile = text;
    this.step.observer.statusFile(this.step.job.key, text);
  }

  private async start(call: EngineCall, executable: string, scratch: string): Promise<Child> {
    const { step, context, work } = this;
    const { args, env } = call.launch;
    const command = [...withOwnInterpreter(executable, searchPathOf(this.step, this.work), env.PATH), ...args];
    const reader = (tail: Tail, pass: (text: string) => void) => (text: string, cutBytes: number) => {
      tail.add(step.scrub(text).slice(0, TAIL_CHARS));
      if (cutBytes === 0) pass(text);
      else
        this.addToTranscript(
          'notice',
          `A line was too long to read, and ${formatCount(cutBytes)} bytes were cut. It began: ${text}`,
        );
    };
    const { readable = [], writable = [], ...ofCli }: Grants = this.cliFolder?.open(this.reportLoginError) ?? {};
    const confinement = context.confine(command, env, {
      ...ofCli,
      readable: [...readable, ...(work.agent.command?.filter(isFile) ?? [])],
      writable: [...writable, scratch],
      stateFolders: work.agent.stateFolders,
      readOnlyWorktree: call.launch.readOnly,
      hasOwnTmpdir: work.agent.env?.TMPDIR !== undefined,
      network: { hosts: this.hosts, env: work.agent.env ?? {} },
    });
    this.refusedSince = step.network?.watchRefusals();
    const stdout = reader(this.stdout, (text) => call.line(text));
    const stderr = reader(this.stderr, (text) => call.errorLine(text));
    return step.spawn(
      { command, confinement, env, cwd: context.location.path, maxLineBytes: MAX_LINE_BYTES, stdout, stderr },
      this.afterInterrupt(call),
    );
  }

  /** Aborts when the step ends, or a little later if the CLI can be asked to stop and to say what it has used. */
  private afterInterrupt(call: EngineCall): AbortSignal {
    const { signal } = this.step;
    if (signal.aborted) return signal;
    const ending = new AbortController();
    signal.addEventListener('abort', () => {
      if (this.child?.hasExited === false && call.interrupt()) clock.after(INTERRUPT_GRACE_MS, () => ending.abort());
      else ending.abort();
    });
    return ending.signal;
  }

  private async supervise(call: EngineCall, scratch: string): Promise<AgentProcessResult> {
    const { command } = call.launch;
    const executable = findExecutable(command, searchPathOf(this.step, this.work), this.context.location.path);
    const missing = {
      exit: 'not_installed',
      message: `"${command}" was not found, or cannot be run. Install it, or correct the agent's command.`,
    } as const;
    if (!executable) return this.conclude(call, null, missing);
    try {
      this.child = await this.start(call, executable, scratch);
    } catch (error) {
      // The executable was found, so ENOENT means that the interpreter on its #! line is missing.
      if ((error as NodeJS.ErrnoException).syscall?.startsWith('spawn') && hasCode(error, 'ENOENT')) {
        return this.conclude(call, null, missing);
      }
      throw error;
    }
    this.startedAtMs = this.step.elapsedMs;
    this.step.call = this;
    call.start();
    const { code } = await this.child.ended;
    await call.caughtUp();
    this.watchStatusFile();
    const sandboxSaid = code === 1 && this.stderr.text.startsWith('bwrap: ') ? this.stderr.text.trim() : '';
    // Thrown, as the same failure is without a sandbox.
    if (isTemporaryError(sandboxSaid)) throw new Error(sandboxSaid);
    if (neverStarted(code, this.stderr.text)) return this.conclude(call, null, missing);
    const result = this.conclude(call, this.hadToBeEnded || this.step.endReason ? null : code, this.step.endReason);
    // A writer's work is checked and reviewed whatever it read. A reader's word is all there is.
    if (result.exit !== 'completed' || this.gotWholeBrief || this.work.commit) return result;
    return { ...result, exit: 'crashed', failure: { ...result.failure, message: BRIEF_UNREAD } };
  }

  private conclude(
    call: EngineCall,
    code: number | null,
    overriding: (Pick<AgentProcessResult, 'exit'> & { message: string; limit?: AgentProcessResult['limit'] }) | null,
  ): AgentProcessResult {
    const stderrTail = this.stderr.text;
    const { message, unreadMessages = [], ...outcome } = call.conclude({ code, stderrTail });
    const refusedMessages = [...this.refusedMessages, ...unreadMessages];
    const keyMayHelp = this.withheldKeys.length > 0 && FAILURES_OF_LOGIN.includes(outcome.exit);
    const refusedHosts = this.refusedSince?.() ?? [];
    const hints = [
      ...(keyMayHelp ? [withheldNotice(this.withheldKeys)] : []),
      ...(message !== null && refusedHosts.length > 0 ? [describeRefusedHosts(refusedHosts)] : []),
    ];
    return {
      kind: 'agent',
      ...outcome,
      ...(refusedMessages.length > 0 && { refusedMessages }),
      ...(overriding && { exit: overriding.exit, resetAt: null, modelOnly: false, resumeFailed: false }),
      limit: overriding?.limit ?? null,
      telemetry: overriding ? cutOff(call.telemetry()) : call.telemetry(),
      failure: {
        message: overriding?.message ?? [message ?? '', ...hints].join(' '),
        exitCode: code,
        stdoutTail: this.stdout.text,
        stderrTail,
      },
      statusFile: this.statusFile,
    };
  }
}
