import { assign } from '../flows/work.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { activate, type Handler, isStopping, isWriting, restart, whenEnded } from './handler.ts';

function obstacle(run: RunRecord): string | null {
  if (isStopping(run)) return 'The run is still stopping.';
  if (isWriting(run)) return 'A writer is at work. Use steer to tell it something.';
  return run.steps.some(isWriterStep) ? null : 'No agent has worked on this run yet. Use steer to add to its brief.';
}

export const revise: Handler<'revise'> = {
  obstacle: (run, status) => whenEnded(run, status) ?? obstacle(run),
  describe: (_, { message }) => message,
  apply(c, { message, comments = [] }, by) {
    c.emit({ type: 'revision_requested', by, message, comments });
    assign(c, { role: 'rework', cause: 'revision' });
    activate(c);
    restart(c);
  },
};
