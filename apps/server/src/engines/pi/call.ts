import { hasTokens } from '../accounting/tokens.ts';
import { BaseCall, OWN_RETRIES } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type Complaint, complaintAtExit } from '../failures/classify.ts';
import { saysConversationIsGone } from '../failures/wording.ts';
import { readEvent } from '../stream/events.ts';
import { toolUse } from '../stream/tools.ts';
import { PiEvent, type Reply, type Response } from './events.ts';
import { Refused } from './extension.ts';

/** pi's exit code says nothing about a call: all is read from its last reply. */
export class PiCall extends BaseCall {
  private retrying = false;
  private complaint: Complaint | null = null;
  private refusal: Pick<Complaint, 'status' | 'resetAt'> = {};

  start(): void {
    this.post({ id: 'opening', type: 'get_state' });
    this.post({ id: 'brief', type: 'prompt', message: this.setting.work.brief });
  }

  override send(message: string): boolean {
    this.post({ id: 'steer', type: 'steer', message });
    return !this.finished;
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
        this.meter.tool(toolUse(event.toolName, event.args));
        break;
      case 'extension_ui_request':
        this.post({ type: 'extension_ui_response', id: event.id, cancelled: true });
        break;
      case 'auto_retry_start':
        this.onRetry(event.attempt, event.errorMessage);
        break;
      case 'agent_start':
        this.retrying = false;
        break;
      case 'agent_end':
        // Not yet the end: a retry may follow. It is announced before the answer to this comes.
        this.post({ id: 'closing', type: 'get_state' });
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
    const complaint = this.finished ? this.currentComplaint() : complaintAtExit(end);
    // For a conversation of another folder, pi asks whether to fork it and exits with 0.
    const conversationGone =
      this.conversationId === undefined && (end.code === 0 || saysConversationIsGone(end.stderrTail));
    return this.outcome(complaint, { conversationGone });
  }

  private currentComplaint(): Complaint | null {
    return this.complaint && { ...this.refusal, ...this.complaint };
  }

  private end(): void {
    this.meter.complete();
    this.finish();
  }

  private onResponse({ id, success, error, data }: Response): void {
    if (!success && id === 'steer') {
      this.host.say('notice', `pi did not take the message: ${error}`);
    } else if (!success) {
      this.complaint = { message: error };
      this.end();
    } else if (id === 'opening') {
      this.conversationId = data?.sessionId;
      this.meter.ranOn(data?.model?.id);
      this.meter.contextWindowIs(data?.model?.contextWindow);
    } else if (id === 'closing' && !this.retrying && !data?.isStreaming) {
      // A message that came as the turn ended stays queued until there is another.
      if (data?.pendingMessageCount && !this.complaint) this.post({ id: 'late', type: 'prompt', message: 'Go on.' });
      else this.end();
    }
  }

  private onReply({ model, stopReason, errorMessage, content, usage }: Reply): void {
    const failed = stopReason === 'error' || stopReason === 'aborted';
    if (usage && (hasTokens(usage.tokens) || !failed)) {
      this.meter.ranOn(model);
      this.meter.contextHolds(usage.tokens.input + usage.tokens.output);
      this.meter.turn(usage);
    }
    if (this.finished) return;
    this.complaint = failed ? { message: errorMessage } : null;
    if (failed) return;
    this.refusal = {};
    const text = content.map((block) => block.text).join('\n');
    this.narrate(text);
    this.answer.replace(text);
  }

  private onRetry(attempt: number, message: string): void {
    const { exit } = this.classify({ ...this.refusal, message });
    // pi retries only what it takes for the provider's trouble, which settles a message that is new to us.
    if (exit === 'crashed') this.complaint = { message, class: 'transient' };
    if (attempt > OWN_RETRIES || (exit !== 'transient' && exit !== 'crashed')) {
      this.end();
      return;
    }
    this.retrying = true;
    this.host.say('retry', message);
  }
}
