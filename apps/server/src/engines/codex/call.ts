import { hasTokens, NO_TOKENS, type Tokens, tokensSince } from '../accounting/tokens.ts';
import { BaseCall, OWN_RETRIES } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type Complaint, complaintAtExit } from '../failures/classify.ts';
import { readEvent } from '../stream/events.ts';
import { complaintOf } from './complaint.ts';
import {
  CodexMessage,
  type Exchange,
  type Item,
  type Notification,
  type Turn,
  type TurnError,
  type UsageUpdate,
  type UserConfig,
} from './events.ts';
import { type Request, textInput, threadRequest, turnRequest } from './requests.ts';
import { toolUsesIn } from './tools.ts';

/** Where websockets are blocked, Codex reconnects five times before it tries plain HTTP. */
const RECONNECTS = 5 + OWN_RETRIES;
const METHOD_NOT_FOUND = -32_601;

export class CodexCall extends BaseCall {
  private config: UserConfig = {};
  private turnId: string | undefined;
  /** Messages that came before there was a turn to steer. */
  private readonly early: string[] = [];
  /** Each thread's running total: the conversation's, and those of its subagents. */
  private readonly totals = new Map<string, Tokens>();
  private retries = 0;
  private limitsRenewAt: number | undefined;
  private complaint: Complaint | null = null;
  private conversationGone = false;

  start(): void {
    this.request({ method: 'initialize', params: { clientInfo: { name: 'countersign', version: '1' } } });
  }

  override send(message: string): boolean {
    if (this.finished) return false;
    if (this.turnId) {
      const params = { threadId: this.conversationId, expectedTurnId: this.turnId, input: textInput(message) };
      this.request({ method: 'turn/steer', params });
    } else {
      this.early.push(message);
    }
    return true;
  }

  line(text: string): void {
    const message = readEvent(text, CodexMessage);
    if (!message) return;
    if ('id' in message) this.onExchange(message);
    else this.onNotification(message);
  }

  conclude(end: ProcessEnd): CallOutcome {
    return this.outcome(this.finished ? this.complaint : complaintAtExit(end), {
      conversationGone: this.conversationGone,
      totals: this.totals.get(this.conversationId ?? ''),
    });
  }

  private request(request: Request): void {
    this.post({ id: request.method, ...request });
  }

  private end(complaint: Complaint | null): void {
    if (this.finished) return;
    this.complaint = complaint;
    this.meter.complete();
    this.finish();
  }

  private onExchange({ id, method, error, result }: Exchange): void {
    if (method) {
      // Nobody is there to approve or answer, and the turn would wait for ever.
      this.post({ id, error: { code: METHOD_NOT_FOUND, message: 'This session is unattended.' } });
    } else if (error && id === 'turn/steer') {
      this.host.say('notice', `Codex did not take the message: ${error.message}`);
    } else if (error) {
      this.conversationGone = id === 'thread/resume';
      this.end({ message: `${id} failed: ${error.message}` });
    } else if (result?.thread) {
      this.onThread(result.thread.id, result.model);
    } else if (id === 'config/read') {
      this.config = result?.config ?? {};
      this.request(threadRequest(this.setting));
    } else if (id === 'initialize' || id === 'account/login/start') {
      if (id === 'initialize') this.post({ method: 'initialized' });
      const apiKey = id === 'initialize' && this.setting.env.CODEX_API_KEY;
      this.request(
        apiKey
          ? { method: 'account/login/start', params: { type: 'apiKey', apiKey } }
          : { method: 'config/read', params: {} },
      );
    }
  }

  private onThread(id: string, model: string | undefined): void {
    this.conversationId = id;
    this.totals.set(id, { ...NO_TOKENS, ...this.setting.work.resume?.totals });
    this.meter.ranOn(model);
    this.request(turnRequest(this.setting, id, this.config));
  }

  private onNotification({ method, params }: Notification): void {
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
    else if (method === 'item/started') for (const use of toolUsesIn(params.item)) this.meter.tool(use);
    else if (!ours) return;
    else if (method === 'item/completed') this.onItem(params.item);
    else if (method === 'turn/started') this.onTurnStarted(params.turn);
    else if (method === 'turn/completed') this.onTurnCompleted(params.turn);
    else if (method === 'model/rerouted') this.meter.ranOn(params.toModel);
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
      this.meter.contextWindowIs(modelContextWindow);
      this.meter.contextHolds(last.input + last.output);
    }
    this.meter.turn({ tokens });
  }

  private onItem(item: Item): void {
    if (item.type !== 'agentMessage') return;
    this.narrate(item.text);
    this.answer.replace(item.text);
  }

  private onTurnStarted(turn: Turn): void {
    this.turnId = turn.id;
    if (this.early.length > 0) this.send(this.early.splice(0).join('\n\n'));
  }

  private onTurnCompleted({ status, error }: Turn): void {
    if (status === 'completed') this.end(null);
    else this.end(error ? complaintOf(error, this.limitsRenewAt) : { message: `The turn ended as ${status}.` });
  }

  /** The built-in provider's retries cannot be set, so they are counted. */
  private onRetry(error: TurnError): void {
    const complaint = complaintOf(error, this.limitsRenewAt);
    this.host.say('retry', complaint.message);
    this.retries += 1;
    const providerAnswered = complaint.class !== undefined || complaint.status !== undefined;
    const allowed = providerAnswered && !/websocket|wss:/i.test(complaint.message) ? OWN_RETRIES : RECONNECTS;
    if (this.retries <= allowed) return;
    this.request({ method: 'turn/interrupt', params: { threadId: this.conversationId, turnId: this.turnId } });
    this.end(this.classify(complaint).exit === 'crashed' ? { ...complaint, class: 'transient' } : complaint);
  }
}
