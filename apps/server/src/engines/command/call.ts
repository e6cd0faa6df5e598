import type { Telemetry } from '@countersign/shared';
import type { Meter } from '../accounting/meter.ts';
import type { Call, CallHost, CallOutcome, CallSetting, ProcessEnd } from '../engine.ts';
import { type Complaint, classify, complaintAtExit } from '../failures/classify.ts';
import { saysConversationIsGone } from '../failures/wording.ts';
import { launchOf } from '../launch.ts';
import { outcomeOf } from '../outcome.ts';
import { Answer } from '../stream/answer.ts';
import { readEvent } from '../stream/events.ts';
import { toolUse } from '../stream/tools.ts';
import { CommandEvent } from './events.ts';

export class CommandCall implements Call {
  readonly launch: Call['launch'];
  private readonly answer = new Answer();
  private hasResult = false;
  private complaint: Complaint | null = null;
  private conversationId: string | undefined;

  constructor(
    private readonly setting: CallSetting,
    private readonly host: CallHost,
    private readonly meter: Meter,
  ) {
    this.launch = launchOf(setting, []);
  }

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

  errorLine(): void {
    // Stderr counts only once the process has failed, and then its end is in `ProcessEnd`.
  }

  send(): boolean {
    return false;
  }

  telemetry(): Telemetry {
    return this.meter.telemetry();
  }

  conclude(end: ProcessEnd): CallOutcome {
    const { resume } = this.setting.work;
    const succeeded = end.code === 0 || (end.code === null && this.hasResult);
    const complaint = this.complaint ?? (succeeded ? null : complaintAtExit(end));
    const failure = complaint && classify(complaint, this.setting);
    const failedAtOnce = failure?.exit === 'crashed' && end.code !== null && !this.meter.started;
    const gone = failure?.exit === 'crashed' && saysConversationIsGone(failure.message);
    return outcomeOf({
      answer: this.answer,
      failure,
      conversation: this.conversationId ? { id: this.conversationId, totals: {} } : resume,
      resumeFailed: resume !== null && (failedAtOnce || gone),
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

  private narrate(text: string): void {
    if (text.trim()) this.host.say('text', text);
  }
}
