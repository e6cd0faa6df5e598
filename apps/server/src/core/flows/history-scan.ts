import { ask, done, flow, question, to } from '../decision/flow.ts';
import { listFindings, unclearedFindings } from '../policy/history.ts';
import { type OperationResult, operation } from './operation.ts';

/** Reads the branch's commits for what the guard refuses. A person's commits are never rewritten, so it can only ask. */
export const historyScan = flow<null, { scan: OperationResult }, null>('historyScan', {
  start: () => to('scan', operation({ kind: 'scan' })),
  after: {
    scan({ run }) {
      const findings = unclearedFindings(run);
      if (findings.length === 0) return done(null);
      const detail = `The history of ${run.branch} holds what must not be delivered. ${findings[0]?.text} Rewrite the branch in its worktree and resume, or clear the head to deliver it as it is.`;
      return ask(question('unsafe_history', detail, listFindings(findings)));
    },
  },
});
