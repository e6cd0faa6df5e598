import { BaseCall } from '../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../engine.ts';
import { type Complaint, complaintAtExit } from '../failures/classify.ts';
import { saysConversationIsGone } from '../failures/wording.ts';
import { readEvent } from '../stream/events.ts';
import { toolUse } from '../stream/tools.ts';
import { CommandEvent } from './events.ts';

export class CommandCall extends BaseCall {
  private hasResult = false;
  private complaint: Complaint | null = null;

  start(): void {
    this.host.write(this.setting.work.brief);
    this.host.endInput();
  }

  line(text: string): void {
    const event = readEvent(text, CommandEvent);
    if (event) {
      this.handle(event);
      return;
    }
    if (!this.hasResult) this.answer.append(`${text}\n`);
    this.narrate(text);
  }

  conclude(end: ProcessEnd): CallOutcome {
    const succeeded = end.code === 0 || (end.code === null && this.hasResult);
    const complaint = this.complaint ?? (succeeded ? null : complaintAtExit(end));
    // There is no event for a lost conversation: a crash before any work is taken for one.
    const crashed = complaint !== null && this.classify(complaint).exit === 'crashed';
    const atOnce = end.code !== null && !this.meter.started;
    return this.outcome(complaint, {
      conversationGone: crashed && (atOnce || saysConversationIsGone(complaint.message)),
    });
  }

  private handle(event: CommandEvent): void {
    switch (event.type) {
      case 'conversation':
        this.conversationId = event.id ?? this.conversationId;
        break;
      case 'text':
        this.narrate(event.text);
        break;
      case 'tool':
        this.meter.tool(toolUse(event.name, event.summary));
        break;
      case 'usage':
        this.meter.contextWindowIs(event.contextWindow);
        if (event.contextTokens !== undefined) this.meter.contextHolds(event.contextTokens);
        this.meter.turn({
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
        this.complaint = event;
        this.host.settled();
        break;
      case 'result':
        this.hasResult = true;
        this.answer.replace(event.text);
        this.narrate(event.text);
        this.host.settled();
        break;
    }
  }
}
