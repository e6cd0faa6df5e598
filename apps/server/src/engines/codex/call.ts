import { hasTokens, NO_TOKENS, type Tokens, tokensSince } from '../accounting/tokens.ts';
import { BaseCall, CLI_RETRIES } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type FailureReport, failureReportAtExit } from '../failures/classify.ts';
import { readEvent } from '../stream/events.ts';
import {
  type CodexItem,
  CodexMessage,
  type CodexNotification,
  type CodexTurn,
  type MessageWithId,
  type TurnError,
  type UsageUpdate,
  type UserConfig,
} from './events.ts';
import { failureReportOf } from './failure-report.ts';
import { mayNameSkill } from './mentions.ts';
import { type CodexRequest, textInput, threadRequest, turnRequest } from './requests.ts';
import { toolUsesIn } from './tools.ts';

/** Where websockets are blocked, Codex reconnects five times before it tries plain HTTP. */
const RECONNECTS = 5 + CLI_RETRIES;
const METHOD_NOT_FOUND = -32_601;

export class CodexCall extends BaseCall {
  private config: UserConfig = {};
  private turnId: string | undefined;
  /** Each thread's running total: the conversation's, and those of its subagents. */
  private readonly totals = new Map<string, Tokens>();
  private retries = 0;
  private limitsRenewAt: number | undefined;
  private failure: FailureReport | null = null;
  private conversationGone = false;

  start(): void {
    this.request({ method: 'initialize', params: { clientInfo: { name: 'countersign', version: '1' } } });
  }

  override send(message: string): boolean {
    if (this.finished) return false;
    this.unreadMessages.push(message);
    if (this.turnId) this.steer(message);
    return true;
  }

  line(text: string): void {
    const message = readEvent(text, CodexMessage);
    if (!message) return;
    if ('id' in message) this.onMessageWithId(message);
    else this.onNotification(message);
  }

  conclude(end: ProcessEnd): CallOutcome {
    return this.outcome(this.finished ? this.failure : failureReportAtExit(end), {
      conversationGone: this.conversationGone,
      totals: this.totals.get(this.conversationId ?? ''),
    });
  }

  private request(request: CodexRequest): void {
    this.sendJson({ id: request.method, ...request });
  }

  private steer(message: string): void {
    const params = { threadId: this.conversationId, expectedTurnId: this.turnId, input: textInput(message) };
    // Codex drops a reply that is on its way.
    this.meter.markIncomplete();
    this.request({ method: 'turn/steer', params });
  }

  private end(failure: FailureReport | null): void {
    if (this.finished) return;
    this.failure = failure;
    this.meter.markComplete();
    this.finish();
  }

  private onMessageWithId({ id, method, error, result }: MessageWithId): void {
    if (method) {
      // Nobody is there to approve or answer, and the turn would wait for ever.
      this.sendJson({ id, error: { code: METHOD_NOT_FOUND, message: 'This session is unattended.' } });
    } else if (id === 'turn/steer') {
      if (error) this.noteRefusedMessage(`Codex did not take the message: ${error.message}`);
      else this.unreadMessages.shift();
    } else if (id === 'skills/list') {
      this.startTurn(result?.data?.flatMap(({ skills }) => skills.map(({ name }) => name)) ?? null);
    } else if (error) {
      this.conversationGone = id === 'thread/resume';
      this.end({ message: `${id} failed: ${error.message}` });
    } else if (result?.thread) {
      this.onThread(result.thread.id, result.model);
    } else if (id === 'config/read') {
      this.config = result?.config ?? {};
      this.request(threadRequest(this.context));
    } else if (id === 'initialize' || id === 'account/login/start') {
      if (id === 'initialize') this.sendJson({ method: 'initialized' });
      const apiKey = id === 'initialize' && this.context.env.CODEX_API_KEY;
      this.request(
        apiKey
          ? { method: 'account/login/start', params: { type: 'apiKey', apiKey } }
          : { method: 'config/read', params: {} },
      );
    }
  }

  private onThread(id: string, model: string | undefined): void {
    this.conversationId = id;
    this.totals.set(id, { ...NO_TOKENS, ...this.context.work.resume?.totals });
    this.meter.setModel(model);
    const { work, worktree } = this.context;
    if (mayNameSkill(work.brief)) this.request({ method: 'skills/list', params: { cwds: [worktree] } });
    else this.startTurn([]);
  }

  private startTurn(skills: string[] | null): void {
    this.request(turnRequest(this.context, this.conversationId ?? '', this.config, skills));
  }

  private onNotification({ method, params }: CodexNotification): void {
    if (method === 'account/rateLimits/updated') {
      const { primary, secondary } = params.rateLimits;
      const renewals = [primary, secondary].map((limit) =>
        limit && limit.usedPercent >= 100 ? limit.resetsAt * 1000 : 0,
      );
      this.limitsRenewAt = Math.max(...renewals) || undefined;
      return;
    }
    const ours = params.threadId === this.conversationId;
    if (method === 'thread/tokenUsage/updated') this.onUsage(params, ours);
    else if (method === 'item/started') for (const use of toolUsesIn(params.item)) this.meter.addToolCall(use);
    else if (!ours) return;
    else if (method === 'item/completed') this.onItem(params.item);
    else if (method === 'turn/started') this.onTurnStarted(params.turn);
    else if (method === 'turn/completed') this.onTurnCompleted(params.turn);
    else if (method === 'model/rerouted') this.meter.setModel(params.toModel);
    else if (method === 'error') this.onRetry(params.error);
  }

  private onUsage(
    { threadId, turnId, tokenUsage: { total, last, modelContextWindow } }: UsageUpdate,
    ours: boolean,
  ): void {
    const before = this.totals.get(threadId);
    this.totals.set(threadId, total);
    // A resumed thread first repeats the figures of its previous turn.
    if (ours && turnId !== this.turnId) return;
    const tokens = before && total.input >= before.input ? tokensSince(total, before) : last;
    if (!hasTokens(tokens)) return;
    if (ours) {
      this.retries = 0;
      this.meter.setContextWindow(modelContextWindow);
      this.meter.setContextTokens(last.input + last.output);
    }
    this.meter.addTurn({ tokens });
  }

  private onItem(item: CodexItem): void {
    if (item.type !== 'agentMessage') return;
    this.showText(item.text);
    this.answer.replace(item.text);
  }

  private onTurnStarted(turn: CodexTurn): void {
    // Until now there was no turn to steer.
    const early = this.turnId ? [] : this.unreadMessages;
    this.turnId = turn.id;
    for (const message of early) this.steer(message);
  }

  private onTurnCompleted({ status, error }: CodexTurn): void {
    if (status === 'completed') this.end(null);
    else this.end(error ? failureReportOf(error, this.limitsRenewAt) : { message: `The turn ended as ${status}.` });
  }

  /** Codex has no setting for the built-in provider's retries, so they are counted here and the turn is interrupted. */
  private onRetry(error: TurnError): void {
    const failure = failureReportOf(error, this.limitsRenewAt);
    this.host.addToTranscript('retry', failure.message);
    this.retries += 1;
    const providerAnswered = failure.class !== undefined || failure.status !== undefined;
    const allowed = providerAnswered && !/websocket|wss:/i.test(failure.message) ? CLI_RETRIES : RECONNECTS;
    if (this.retries <= allowed) return;
    this.request({ method: 'turn/interrupt', params: { threadId: this.conversationId, turnId: this.turnId } });
    this.end(this.classify(failure).exit === 'crashed' ? { ...failure, class: 'transient' } : failure);
  }
}
