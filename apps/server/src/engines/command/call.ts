import { BaseCall } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type FailureReport, failureReportAtExit } from '../failures/classify.ts';
import { saysConversationIsGone } from '../failures/wording.ts';
import { readEvent } from '../stream/events.ts';
import { toolUse } from '../stream/tools.ts';
import { CommandEvent } from './events.ts';

export class CommandCall extends BaseCall {
  private hasResult = false;
  private failure: FailureReport | null = null;

  start(): void {
    this.host.write(this.context.work.brief);
    this.host.endInput();
  }

  line(text: string): void {
    const event = readEvent(text, CommandEvent);
    if (event) {
      this.handle(event);
      return;
    }
    if (!this.hasResult) this.answer.append(`${text}\n`);
    this.showText(text);
  }

  conclude(end: ProcessEnd): CallOutcome {
    const succeeded = end.code === 0 || (end.code === null && this.hasResult);
    const failure = this.failure ?? (succeeded ? null : failureReportAtExit(end));
    // The protocol has no event for a conversation that cannot be resumed, so a crash before any work counts as that.
    const crashed = failure !== null && this.classify(failure).exit === 'crashed';
    const atOnce = end.code !== null && !this.meter.started;
    return this.outcome(failure, {
      conversationGone: crashed && (atOnce || saysConversationIsGone(failure.message)),
    });
  }

  private handle(event: CommandEvent): void {
    switch (event.type) {
      case 'conversation':
        this.conversationId = event.id ?? this.conversationId;
        break;
      case 'text':
        this.showText(event.text);
        break;
      case 'tool':
        this.meter.addToolCall(toolUse(event.name, event.summary));
        break;
      case 'usage':
        this.meter.setContextWindow(event.contextWindow);
        if (event.contextTokens !== undefined) this.meter.setContextTokens(event.contextTokens);
        this.meter.addTurn({
          tokens: {
            input: event.inputTokens,
            cacheRead: event.cachedTokens,
            cacheWrite: 0,
            output: event.outputTokens,
          },
          costUsd: event.costUsd,
        });
        break;
      case 'error':
        this.failure = event;
        this.host.settled();
        break;
      case 'result':
        this.hasResult = true;
        this.answer.replace(event.text);
        this.showText(event.text);
        this.host.settled();
        break;
    }
  }
}
