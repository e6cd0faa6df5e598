import { clip } from '@countersign/shared/wording';
import { hasCode } from '../../error-code.ts';
import { BaseCall, CLI_RETRIES } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type FailureReport, failureReportAtExit } from '../failures/classify.ts';
import { classOfWording, saysConversationIsGone } from '../failures/wording.ts';
import { readEvent } from '../stream/events.ts';
import { toolUse } from '../stream/tools.ts';
import { GeminiEvent, type GeminiResult } from './events.ts';
import { SessionLog } from './session-log.ts';

const CONTEXT_WINDOW = 1_048_576;
const LOG_POLL_MS = 500;
/** Text comes a few words at a time, and is passed on by the paragraph or at this length. */
const PARAGRAPH_LIMIT = 2000;
const EXIT_NO_LOGIN = 41;
const FAILED_ATTEMPT = /^Attempt (\d+) failed/;
const RETRY_DELAY = /^\s*retryDelayMs: (\d+)/;

/** After a refusal, Gemini CLI exits with the HTTP status modulo 256. */
const statusOf = (code: number | null): number | undefined =>
  code !== null && code >= 400 - 256 ? code + 256 : undefined;

/**
 * Gemini CLI takes any `@word` for a file to attach, searches the repository for it, and respaces the text around it,
 * which would alter a diff. An escape stops that, but reaches the model as it is.
 */
function withoutMentions(brief: string): string {
  if (!brief.includes('@')) return brief;
  const note =
    'In this message, one backslash has been put before every at sign. Read the text without it, and do not copy it.';
  return `${note}\n\n${brief.replaceAll('@', '\\@')}`;
}

export class GeminiCall extends BaseCall {
  private log: SessionLog | undefined;
  private poll: NodeJS.Timeout | undefined;
  private paragraph = '';
  private lastError = '';
  private resetAt: number | undefined;
  private abandoned: FailureReport | null = null;
  private result: GeminiResult | null = null;

  start(): void {
    const { agent, brief } = this.context.work;
    if (agent.effort)
      this.host.addToTranscript('notice', `Gemini CLI has no setting for effort, so "${agent.effort}" does not apply.`);
    this.meter.setContextWindow(agent.contextWindow ?? CONTEXT_WINDOW);
    this.host.write(withoutMentions(brief));
    this.host.endInput();
  }

  line(text: string): void {
    const event = readEvent(text, GeminiEvent);
    if (event && event.type !== 'message') this.endParagraph();
    // The model has answered, so the reset time of an earlier failed request no longer applies.
    if (event?.type === 'message' || event?.type === 'tool_use') this.resetAt = undefined;
    switch (event?.type) {
      case 'init':
        this.conversationId = event.session_id || undefined;
        this.meter.setModel(event.model);
        this.log = new SessionLog(this.context, event.session_id, event.timestamp);
        this.poll ??= setInterval(() => this.readLog(), LOG_POLL_MS).unref();
        break;
      case 'message':
        this.answer.append(event.content);
        this.paragraph += event.content;
        if (this.paragraph.endsWith('\n\n') || this.paragraph.length > PARAGRAPH_LIMIT) this.endParagraph();
        break;
      case 'tool_use':
        this.answer.replace('');
        this.meter.addToolCall(toolUse(event.tool_name, event.parameters));
        break;
      case 'tool_result':
        this.readLog();
        break;
      case 'error':
        if (event.severity === 'error') this.lastError = event.message;
        this.host.addToTranscript('notice', event.message);
        break;
      case 'result':
        this.onResult(event);
        break;
    }
  }

  /**
   * Gemini CLI reports retries only on stderr. Only the user's settings file could cap them, so they are counted here.
   */
  override errorLine(text: string): void {
    const delay = RETRY_DELAY.exec(text)?.[1];
    if (delay) this.resetAt = Date.now() + Number(delay);
    const attempt = FAILED_ATTEMPT.exec(text)?.[1];
    if (!attempt || this.finished) return;
    const message = clip(text, 1000);
    this.host.addToTranscript('retry', message);
    if (Number(attempt) <= CLI_RETRIES) return;
    this.abandoned = { message, class: classOfWording(message) === 'quota' ? undefined : 'transient' };
    this.meter.markComplete();
    this.finish('now');
  }

  conclude(end: ProcessEnd): CallOutcome {
    clearInterval(this.poll);
    this.endParagraph();
    this.readLog();
    if (end.code === null) this.keepAbortedTurn();
    const conversationGone = this.conversationId === undefined && saysConversationIsGone(end.stderrTail);
    return this.outcome(this.failureAt(end), { conversationGone });
  }

  private keepAbortedTurn(): void {
    try {
      this.log?.keepAbortedTurn();
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return;
      this.host.addToTranscript('notice', `The conversation may lack this call: ${(error as Error).message}`);
    }
  }

  private failureAt(end: ProcessEnd): FailureReport | null {
    if (this.result?.status === 'success') return null;
    if (this.abandoned) return this.abandoned;
    if (!this.result) return { ...failureReportAtExit(end), ...(end.code === EXIT_NO_LOGIN && { class: 'auth' }) };
    const message = this.result.error?.message ?? this.lastError;
    if (!this.result.error && /empty response/i.test(message)) return null;
    return { message, status: statusOf(end.code), resetAt: this.resetAt };
  }

  private onResult(result: GeminiResult): void {
    this.readLog();
    this.log = undefined;
    this.result = result;
    if (result.stats)
      this.meter.replaceWithTotals(Object.entries(result.stats.models).map(([model, tokens]) => ({ model, tokens })));
    this.finish();
  }

  private readLog(): void {
    for (const { model, tokens } of this.log?.newReplies() ?? []) {
      this.meter.setModel(model);
      this.meter.setContextTokens(tokens.input + tokens.output);
      this.meter.addTurn({ model, tokens });
    }
  }

  private endParagraph(): void {
    this.showText(this.paragraph.trim());
    this.paragraph = '';
  }
}
