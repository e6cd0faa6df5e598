// What a run notes for people. No decision depends on it.
import type { RetryCategory } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';

export function warnOnce(c: Recorder, message: string): void {
  if (!c.run.warnings.includes(message)) c.emit({ type: 'warning_noted', message });
}

/** Says why something is done again. `task` is the planned task or checklist step that it concerns. */
export function noteRetry(c: Recorder, category: RetryCategory, task: string | null, detail: string): void {
  c.emit({ type: 'retry_noted', retry: { category, task, detail } });
}
