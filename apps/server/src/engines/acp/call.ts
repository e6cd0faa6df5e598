import {
  client,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type SessionUpdate,
} from '@agentclientprotocol/sdk';
import type { Tokens } from '../accounting/tokens.ts';
import { BaseCall } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type FailureReport, failureReportAtExit } from '../failures/classify.ts';
import { AcpConnection } from './connection.ts';
import { AcpMessages } from './messages.ts';
import { mayUse, permissionResponse } from './permissions.ts';
import { failureOfError, failureOfStop, TurnEnd } from './responses.ts';
import { openSession, SessionFailure, SessionOptions } from './session.ts';
import { ToolCalls } from './tool-calls.ts';
import { AcpUsage } from './usage.ts';

/** Agents take a prompt that begins so for one of their own commands. */
const LOOKS_LIKE_COMMAND = /^\s*[/$!]/;

/** One turn of any agent that speaks the Agent Client Protocol. */
export class AcpCall extends BaseCall {
  /** Null while the call is counted by other means. */
  protected usage: AcpUsage | null = new AcpUsage(this.meter, this.context.work.resume?.totals ?? {});
  protected failure: FailureReport | null = null;
  /** Set once the brief is sent. What the agent says before that is the history of a resumed conversation. */
  protected sessionId: string | undefined;
  protected isInterrupted = false;
  private readonly messages = new AcpMessages(this.answer, (text) => this.showText(text));
  private readonly tools = new ToolCalls((use) => this.meter.addToolCall(use));
  private readonly connection = new AcpConnection(
    client({ name: 'countersign' })
      .onNotification('session/update', ({ params }) => this.onNotification(params))
      .onRequest('session/request_permission', ({ params }) => this.onPermissionRequest(params)),
    (message) => this.sendJson(message),
  );
  private openPrompts = 0;
  private isConcluded = false;
  private conversationGone = false;

  start(): void {
    this.converse().catch((error: unknown) => this.fail(error));
  }

  line(text: string): void {
    this.connection.receive(text);
  }

  override caughtUp(): Promise<void> {
    return this.connection.caughtUp();
  }

  override interrupt(): boolean {
    const { sessionId } = this;
    if (sessionId === undefined || this.finished) return false;
    this.isInterrupted = true;
    this.connection.agent.notify('session/cancel', { sessionId }).catch((error: unknown) => this.fail(error));
    return true;
  }

  conclude(end: ProcessEnd): CallOutcome {
    this.isConcluded = true;
    this.connection.close();
    this.messages.end();
    if (this.sessionId === undefined) this.meter.markComplete();
    const failure = this.failure ?? (this.finished ? null : failureReportAtExit(end));
    return this.outcome(failure, { conversationGone: this.conversationGone, totals: this.usage?.totals });
  }

  protected countTokens(tokens: Tokens): void {
    this.usage?.endTurn(tokens);
  }

  protected get isPrompting(): boolean {
    return this.openPrompts > 0 && !this.isInterrupted && !this.finished;
  }

  /** The call ends once every prompt has been answered. Resolves to whether this one was answered in full. */
  protected async prompt(sessionId: string, message: string): Promise<boolean> {
    const text = LOOKS_LIKE_COMMAND.test(message) ? `Message:\n${message}` : message;
    let failure: FailureReport | null;
    this.openPrompts += 1;
    try {
      const response = await this.connection.agent.request('session/prompt', {
        sessionId,
        prompt: [{ type: 'text', text }],
      });
      const { stopReason, usage } = TurnEnd.parse(response);
      if (usage) this.countTokens(usage);
      // An agent may report a cancelled turn as one that it finished.
      failure = failureOfStop(this.isInterrupted ? 'cancelled' : stopReason);
    } catch (error) {
      failure = failureOfError(error);
    }
    this.openPrompts -= 1;
    this.failure ??= failure;
    if (this.openPrompts === 0) this.end();
    return failure === null;
  }

  /** Ends the call before the agent would. */
  protected giveUp(failure: FailureReport): void {
    if (this.finished) return;
    this.failure ??= failure;
    this.end('now');
  }

  private async converse(): Promise<void> {
    const { agent } = this.connection;
    const { work } = this.context;
    const session = await openSession(agent, this.context);
    const options = new SessionOptions(agent, session, (text) => this.host.addToTranscript('notice', text));
    this.meter.setModel(await options.chooseModel(work.agent.model));
    await options.chooseEffort(work.agent.effort);
    if (this.isConcluded) return;
    this.host.undoStartUpEdits();
    this.sessionId = session.sessionId;
    if (session.isResumable) this.conversationId = session.sessionId;
    await this.prompt(session.sessionId, work.brief);
  }

  private fail(error: unknown): void {
    this.conversationGone = error instanceof SessionFailure && error.conversationGone;
    this.failure ??= error instanceof SessionFailure ? error.report : failureOfError(error);
    this.end();
  }

  private end(how?: 'now'): void {
    if (this.isConcluded) return;
    this.messages.end();
    this.finish(this.isInterrupted ? 'now' : how);
  }

  private onNotification({ sessionId, update }: SessionNotification): void {
    if (sessionId !== this.sessionId) return;
    if (update.sessionUpdate === 'usage_update') this.usage?.update(update);
    else if (!this.finished) this.onUpdate(update);
  }

  private onUpdate(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_thought_chunk':
        this.usage?.noteOutput();
        break;
      case 'agent_message_chunk':
        this.usage?.noteOutput();
        if (update.content.type === 'text') this.messages.add(update.content.text, update.messageId ?? null);
        break;
      case 'tool_call':
      case 'tool_call_update':
        if (update.sessionUpdate === 'tool_call') {
          this.usage?.noteOutput();
          this.messages.end();
        }
        this.tools.update(update);
        if (update.status === 'completed' || update.status === 'failed') this.usage?.noteToolEnd();
        break;
    }
  }

  private onPermissionRequest({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    if (this.isInterrupted) return { outcome: { outcome: 'cancelled' } };
    this.usage?.noteOutput();
    this.messages.end();
    const kind = this.tools.update(toolCall);
    const isAllowed = mayUse(kind, this.context);
    if (!isAllowed) this.host.addToTranscript('notice', `A reader was refused a tool of the kind "${kind}".`);
    return permissionResponse(options, isAllowed);
  }
}
