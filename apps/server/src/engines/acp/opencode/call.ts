import { CLI_RETRIES } from '../../base-call.ts';
import type { CallOutcome, ProcessEnd } from '../../engine.ts';
import type { FailureReport } from '../../failures/classify.ts';
import { readEvent } from '../../stream/events.ts';
import { AcpCall } from '../call.ts';
import { PluginEvent } from './plugin.ts';

/** opencode would sleep for as long as a provider asks, when another agent could do the work. */
const MAX_RETRY_WAIT_MS = 60_000;

const NO_PLUGIN =
  "opencode did not load Countersign's plugin, so its retries and tokens were not seen, and its cost only at the end.";

/** opencode over the protocol, with what its plugin adds. */
export class OpencodeCall extends AcpCall {
  private lastError: PluginEvent<'error'> | undefined;

  /** A second prompt joins the turn that is under way. */
  override send(message: string): boolean {
    if (this.sessionId === undefined || !this.isPrompting) return false;
    this.unreadMessages.push(message);
    void this.prompt(this.sessionId, message).then((wasRead) => {
      if (wasRead) this.unreadMessages.splice(this.unreadMessages.indexOf(message), 1);
    });
    return true;
  }

  override errorLine(text: string): void {
    const event = readEvent(text, PluginEvent);
    if (event?.countersign === 'loaded') this.usage = null;
    else if (event?.countersign === 'request') this.onRequest(event);
    else if (event?.countersign === 'retry') this.onRetry(event);
    else if (event?.countersign === 'error') this.lastError = event;
  }

  override conclude({ code, stderrTail }: ProcessEnd): CallOutcome {
    if (this.sessionId !== undefined && this.usage) this.host.addToTranscript('notice', NO_PLUGIN);
    // The provider refused the first request, so nothing was used.
    else if (this.finished && this.failure && !this.isInterrupted && !this.meter.started) this.meter.markComplete();
    this.failure &&= this.withLastError(this.failure);
    const ownLines = stderrTail.split('\n').filter((line) => !line.includes('"countersign":'));
    return super.conclude({ code, stderrTail: ownLines.join('\n') });
  }

  protected override countTokens(): void {
    // What opencode gives as a turn's tokens are those of its last request.
  }

  private withLastError(failure: FailureReport): FailureReport {
    const { name, status } = this.lastError ?? {};
    if (failure.class) return failure;
    if (name === 'ContextOverflowError') return { ...failure, class: 'context_overflow' };
    if (status === 404 && /\bmodel/i.test(failure.message)) return { ...failure, class: 'unknown_model' };
    return { ...failure, status };
  }

  private onRequest({ tokens, cost, model, window, ofSubagent }: PluginEvent<'request'>): void {
    if (!ofSubagent) {
      this.meter.setContextWindow(window);
      if (tokens.input > 0) this.meter.setContextTokens(tokens.input + tokens.output);
    }
    this.meter.addTurn({ tokens, model, costUsd: cost || undefined });
  }

  private onRetry({ attempt, message, at }: PluginEvent<'retry'>): void {
    const isLong = at - Date.now() > MAX_RETRY_WAIT_MS;
    // opencode retries only what it blames on the provider, so words that are not recognised count as transient.
    const failure: FailureReport = { message, status: 503, resetAt: isLong ? at : undefined };
    if (attempt > CLI_RETRIES || isLong || this.classify(failure).exit !== 'transient') this.giveUp(failure);
    else this.host.addToTranscript('retry', message);
  }
}
