import type { Telemetry } from '@countersign/shared';
import type { Meter } from './accounting/meter.ts';
import type { CallContext, CallHost, CallOutcome, EngineCall, ProcessEnd } from './engine.ts';
import { type ClassifiedFailure, classify, type FailureReport } from './failures/classify.ts';
import { Answer } from './stream/answer.ts';
import { jsonLine } from './stream/events.ts';

/**
 * How often a CLI may retry a failed request. By default most retry for minutes, when another agent could do the work.
 */
export const CLI_RETRIES = 1;

const COMPLETED = { exit: 'completed', message: null, resetAt: null, modelOnly: false } as const;
// A conversation that cannot be resumed says nothing about the account, so the error's own class is not used.
const RESUME_FAILED = {
  exit: 'crashed',
  resetAt: null,
  modelOnly: false,
  conversation: null,
  resumeFailed: true,
} as const;

/** What every engine's call keeps: its meter, its answer and its conversation. */
export abstract class BaseCall implements EngineCall {
  protected readonly answer = new Answer();
  protected conversationId: string | undefined;
  /** The CLI has said how the call went, and its input is closed. */
  protected finished = false;
  /** The messages that `send` took and that the CLI has not yet answered for, oldest first. */
  protected readonly unreadMessages: string[] = [];

  constructor(
    protected readonly context: CallContext,
    protected readonly host: CallHost,
    protected readonly meter: Meter,
    readonly launch: EngineCall['launch'],
  ) {}

  abstract start(): void;
  abstract line(text: string): void;
  abstract conclude(end: ProcessEnd): CallOutcome;

  errorLine(_text: string): void {
    // Most engines read stderr only after a failure, from `ProcessEnd.stderrTail`.
  }

  send(_message: string): boolean {
    return false;
  }

  interrupt(): boolean {
    return false;
  }

  async caughtUp(): Promise<void> {
    // Most engines act on each line as it comes.
  }

  telemetry(): Telemetry {
    return this.meter.telemetry();
  }

  protected sendJson(message: object): void {
    if (!this.finished) this.host.write(jsonLine(message));
  }

  protected showText(text: string): void {
    if (text.trim()) this.host.addToTranscript('text', text);
  }

  protected noteRefusedMessage(notice: string): void {
    const message = this.unreadMessages.shift();
    this.host.addToTranscript('notice', notice);
    if (message !== undefined) this.host.messageRefused(message);
  }

  protected finish(how?: 'now'): void {
    if (this.finished) return;
    this.finished = true;
    this.host.endInput();
    this.host.settled(how);
  }

  protected classify(failure: FailureReport): ClassifiedFailure {
    return classify(failure, this.context);
  }

  protected outcome(
    failure: FailureReport | null,
    { conversationGone, totals }: { conversationGone: boolean; totals?: Record<string, number> | undefined },
  ): CallOutcome {
    const { resume } = this.context.work;
    const id = this.conversationId ?? resume?.id;
    const outcome = {
      ...(failure ? this.classify(failure) : COMPLETED),
      answer: this.answer.toString(),
      conversation: id ? { id, totals: totals ?? resume?.totals ?? {} } : null,
      resumeFailed: false,
      ...(this.unreadMessages.length > 0 && { unreadMessages: this.unreadMessages }),
    };
    return failure && resume && conversationGone ? { ...outcome, ...RESUME_FAILED } : outcome;
  }
}
