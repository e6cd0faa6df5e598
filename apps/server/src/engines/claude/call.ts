import { BaseCall } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type FailureReport, failureReportAtExit } from '../failures/classify.ts';
import { saysConversationIsGone } from '../failures/wording.ts';
import { Answer } from '../stream/answer.ts';
import { readEvent } from '../stream/events.ts';
import { ToolSubject, toolUse } from '../stream/tools.ts';
import {
  type AssistantEvent,
  ClaudeEvent,
  type ClaudeMessage,
  type ClaudeResult,
  type PermissionRequest,
  type RateLimit,
} from './events.ts';
import { failureReportOf } from './failure-report.ts';
import { answerTo } from './permissions.ts';
import { ClaudeUsage } from './usage.ts';

/** The model named in messages that the CLI itself generates to report an error. */
const SYNTHETIC = '<synthetic>';

export class ClaudeCall extends BaseCall {
  private readonly usage = new ClaudeUsage(this.meter, this.context.work.resume?.totals ?? {});
  private streamingId = '';
  /** The CLI echoes each message as it takes it up, the brief first. */
  private hasReadBrief = false;
  private error: string | undefined;
  private rateLimit: RateLimit | null = null;
  private result: ClaudeResult | null = null;
  /**
   * A reviewer's earlier attempts at structured output. They stay in the answer, so that a rejection counts even if the
   * CLI found it invalid and asked again.
   */
  private readonly earlierTries = new Answer();
  private latestTry = '';

  start(): void {
    // Asks for the size of the context window, which the CLI otherwise reports only at the end. The `summary` form
    // makes no request to the provider.
    this.sendJson({
      type: 'control_request',
      request_id: 'window',
      request: { subtype: 'get_context_usage', detail: 'summary' },
    });
    this.sendAsUser(this.context.work.brief);
  }

  override send(message: string): boolean {
    if (this.finished) return false;
    this.unreadMessages.push(message);
    this.sendAsUser(message);
    return true;
  }

  line(text: string): void {
    const event = readEvent(text, ClaudeEvent);
    switch (event?.type) {
      case 'system':
        if (event.subtype === 'api_retry') {
          this.host.addToTranscript('retry', `${event.error} ${event.error_status ?? ''}`.trim());
          break;
        }
        this.conversationId = event.session_id ?? this.conversationId;
        this.meter.setModel(event.model);
        break;
      case 'control_response':
        this.meter.setContextWindow(event.response.response.maxTokens);
        break;
      case 'control_request':
        this.onPermissionRequest(event.request_id, event.request);
        break;
      case 'stream_event':
        if (event.parent_tool_use_id) break;
        if (event.event.type === 'message_start') this.onRequest(event.event.message);
        else this.usage.request({ id: this.streamingId, usage: event.event.usage });
        break;
      case 'assistant':
        this.onAssistant(event);
        break;
      case 'user':
        if (this.hasReadBrief) this.unreadMessages.shift();
        this.hasReadBrief = true;
        this.result = null;
        break;
      case 'rate_limit_event':
        this.rateLimit = event.rate_limit_info;
        break;
      case 'result':
        this.onResult(event);
        break;
    }
  }

  conclude(end: ProcessEnd): CallOutcome {
    const failure = this.result ? this.failureIn(this.result) : failureReportAtExit(end);
    // The CLI takes a turn for every message that it holds before it ends well.
    if (!failure) this.unreadMessages.length = 0;
    const conversationGone =
      this.result?.startup_failure_reason === 'resume_target_not_found' ||
      (!this.meter.started && saysConversationIsGone(failure?.message ?? ''));
    const outcome = this.outcome(failure, { conversationGone, totals: this.usage.totals });
    const superseded = this.latestTry === outcome.answer ? '' : this.latestTry;
    return {
      ...outcome,
      answer: [this.earlierTries.toString(), superseded, outcome.answer].filter(Boolean).join('\n'),
    };
  }

  private sendAsUser(content: string): void {
    // Without `client_composed`, the CLI attaches the file of each `@path`, even one that a diff quotes.
    this.sendJson({ type: 'user', message: { role: 'user', content }, client_composed: true });
  }

  private onPermissionRequest(id: string, request: PermissionRequest): void {
    const response = answerTo(request, this.context.worktree);
    if (response.behavior === 'deny')
      this.host.addToTranscript(
        'notice',
        `Claude Code asked for permission to use ${request.tool_name}, and was refused.`,
      );
    this.sendJson({ type: 'control_response', response: { subtype: 'success', request_id: id, response } });
  }

  private onRequest(message: ClaudeMessage): void {
    this.streamingId = message.id;
    this.meter.setModel(message.model);
    if (message.usage?.input) this.meter.setContextTokens(message.usage.input);
    this.usage.request(message);
  }

  private onAssistant({ message, parent_tool_use_id: subagent, error }: AssistantEvent): void {
    if (!subagent) this.error = error;
    if (message.model === SYNTHETIC) return;
    if (subagent) this.usage.request(message);
    else this.onRequest(message);
    for (const block of message.content) {
      if (block.type === 'tool_use' && block.name !== 'StructuredOutput') {
        this.meter.addToolCall(toolUse(block.name, ToolSubject.parse(block.input)));
        continue;
      }
      const text = block.type === 'text' ? block.text : (JSON.stringify(block.input) ?? '');
      this.showText(text);
      if (subagent) continue;
      this.answer.replace(text);
      if (block.type === 'tool_use' && this.context.work.role === 'review') {
        this.earlierTries.append(`${this.latestTry}\n`);
        this.latestTry = text;
      }
    }
  }

  private onResult(result: ClaudeResult): void {
    this.result = result;
    this.usage.result(result);
    if (result.structured_output) this.answer.replace(JSON.stringify(result.structured_output));
    else if (!result.is_error && result.result) this.answer.replace(result.result);
    if (result.is_error || (this.hasReadBrief && this.unreadMessages.length === 0)) this.host.settled();
    // Closing stdin does not lose an unread message: the CLI takes one more turn for it, and then exits.
    this.finished = true;
    this.host.endInput();
  }

  private failureIn(result: ClaudeResult): FailureReport | null {
    // An answer that does not match its schema is passed on. The core then tells the agent what is wrong, and asks
    // again.
    if (result.subtype === 'error_max_structured_output_retries') return null;
    return result.is_error || result.subtype.startsWith('error')
      ? failureReportOf(result, this.error, this.rateLimit)
      : null;
  }
}
