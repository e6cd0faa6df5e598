import { hasTokens } from '../accounting/tokens.ts';
import { BaseCall, CLI_RETRIES } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type FailureReport, failureReportAtExit } from '../failures/classify.ts';
import { saysConversationIsGone } from '../failures/wording.ts';
import { readEvent } from '../stream/events.ts';
import { toolUse } from '../stream/tools.ts';
import { PiEvent, type PiReply, type PiResponse } from './events.ts';
import { Refused } from './extension.ts';

/** pi's exit code says nothing about a call: all is read from its last reply. */
export class PiCall extends BaseCall {
  private retrying = false;
  private failure: FailureReport | null = null;
  private refusal: Pick<FailureReport, 'status' | 'resetAt'> = {};

  start(): void {
    this.sendJson({ id: 'opening', type: 'get_state' });
    this.sendJson({ id: 'brief', type: 'prompt', message: this.context.work.brief });
  }

  override send(message: string): boolean {
    if (this.finished) return false;
    this.unreadMessages.push(message);
    this.sendJson({ id: 'steer', type: 'steer', message });
    return true;
  }

  line(text: string): void {
    const event = readEvent(text, PiEvent);
    switch (event?.type) {
      case 'response':
        this.onResponse(event);
        break;
      case 'message_end':
        this.onReply(event.message);
        break;
      case 'tool_execution_start':
        this.meter.addToolCall(toolUse(event.toolName, event.args));
        break;
      case 'extension_ui_request':
        this.sendJson({ type: 'extension_ui_response', id: event.id, cancelled: true });
        break;
      case 'auto_retry_start':
        this.onRetry(event.attempt, event.errorMessage);
        break;
      case 'agent_start':
        this.retrying = false;
        break;
      case 'agent_end':
        // A retry may still follow. pi announces one before it answers this request, so the answer shows whether it is
        // done.
        this.sendJson({ id: 'closing', type: 'get_state' });
        break;
    }
  }

  override errorLine(text: string): void {
    const refused = readEvent(text, Refused);
    if (!refused) return;
    const { status, retryAfterSeconds } = refused;
    this.refusal = { status, resetAt: retryAfterSeconds && Date.now() + retryAfterSeconds * 1000 };
  }

  conclude(end: ProcessEnd): CallOutcome {
    const failure = this.finished ? this.currentFailure() : failureReportAtExit(end);
    // For a conversation of another folder, pi asks whether to fork it and exits with 0.
    const conversationGone =
      this.conversationId === undefined && (end.code === 0 || saysConversationIsGone(end.stderrTail));
    return this.outcome(failure, { conversationGone });
  }

  private currentFailure(): FailureReport | null {
    return this.failure && { ...this.refusal, ...this.failure };
  }

  private end(): void {
    this.meter.markComplete();
    this.finish();
  }

  private onResponse({ id, success, error, data }: PiResponse): void {
    if (id === 'steer') {
      if (success) this.unreadMessages.shift();
      else this.noteRefusedMessage(`pi did not take the message: ${error}`);
    } else if (!success) {
      this.failure = { message: error };
      this.end();
    } else if (id === 'opening') {
      this.conversationId = data?.sessionId;
      this.meter.setModel(data?.model?.id);
      this.meter.setContextWindow(data?.model?.contextWindow);
    } else if (id === 'closing' && !this.retrying && !data?.isStreaming) {
      // A message that arrived as the turn ended stays queued until the next turn, so start one.
      if (data?.pendingMessageCount && !this.failure) this.sendJson({ id: 'late', type: 'prompt', message: 'Go on.' });
      else this.end();
    }
  }

  private onReply({ model, stopReason, errorMessage, content, usage }: PiReply): void {
    const failed = stopReason === 'error' || stopReason === 'aborted';
    if (usage && (hasTokens(usage.tokens) || !failed)) {
      this.meter.setModel(model);
      this.meter.setContextTokens(usage.tokens.input + usage.tokens.output);
      this.meter.addTurn(usage);
    }
    if (this.finished) return;
    this.failure = failed ? { message: errorMessage } : null;
    if (failed) return;
    this.refusal = {};
    const text = content.map((block) => block.text).join('\n');
    this.showText(text);
    this.answer.replace(text);
  }

  private onRetry(attempt: number, message: string): void {
    const { exit } = this.classify({ ...this.refusal, message });
    // pi retries only errors that it blames on the provider, so a message that we do not recognise counts as transient.
    if (exit === 'crashed') this.failure = { message, class: 'transient' };
    if (attempt > CLI_RETRIES || (exit !== 'transient' && exit !== 'crashed')) {
      this.end();
      return;
    }
    this.retrying = true;
    this.host.addToTranscript('retry', message);
  }
}
