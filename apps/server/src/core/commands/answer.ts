import { assign, reworkRole } from '../policy/assignments.ts';
import { type Handler, restart } from './handler.ts';

/**
 * The part of `revise` that a supervising agent may use. It only answers a question that is open, and loosens nothing:
 * a planned task's tests stay locked, used fixes stay used, and the task stays as it is.
 */
export const answer: Handler<'answer'> = {
  reliesOn: ['question'],
  obstacle(run, { reason }) {
    if (reason !== 'agent_blocked') return 'No writer of this run is waiting for an answer.';
    return run.operator.archived ? 'The run is archived. An operator can answer it with revise.' : null;
  },
  describe: (_, { message }) => message,
  apply(c, { message }, by) {
    c.emit({ type: 'revision_requested', by, message, comments: [], onlyAnswers: true });
    assign(c, { role: reworkRole(c), cause: 'revision', keepsFixes: true });
    restart(c);
  },
};
