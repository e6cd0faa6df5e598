import { ask, type Context, done, flow, hold, type Move, question, type Recorder, to } from '../engine/flow.ts';
import { counted } from '../model/phrases.ts';
import type { Assignment } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { checksAtHead, firstFailure } from '../policy/checks.ts';
import { escalate } from '../policy/escalation.ts';
import { checksSettled, clearedByOperator, verificationAtHead } from '../policy/gate.ts';
import { fixLimit } from '../policy/rounds.ts';
import { agentCall, type CallEnd } from './agent-call.ts';
import { type Outcome, operation } from './operation.ts';
import { prepare } from './prepare.ts';

const MAX_UNSETTLED = 3;

interface Input {
  /** The planned task or checklist step that fixes belong to. */
  task: string | null;
}
type Stages = { prepare: null; write: CallEnd; commit: Outcome; verify: Outcome };
type C = Context<Input>;
type Next = Move<Stages, null>;

export function assign(c: Recorder, work: Pick<Assignment, 'role' | 'cause'> & Partial<Assignment>): void {
  c.emit({
    type: 'work_assigned',
    assignment: { lens: null, task: null, escalated: false, from: c.run.head, ...work },
  });
}

/** Has whatever writing is owed done, committed and verified, with fixes for as long as they are allowed. */
export const work = flow<Input, Stages, null>('work', {
  start: next,
  after: {
    write: (c, end) =>
      end.is === 'answered'
        ? next(c)
        : ask(
            question(
              'agent_failed',
              'Every agent that could do this work failed at it. What they wrote is kept.',
              end.why,
            ),
          ),
    prepare: next,
    commit: next,
    verify: next,
  },
});

function next(c: C): Next {
  const { run } = c;
  if (run.blocked !== null) return ask(question('agent_blocked', `The agent asks: ${run.blocked}`, run.blocked));
  if (run.assignment) {
    const { role, lens, task } = run.assignment;
    return to('write', agentCall({ role, lens, task, round: null, subject: run.head }));
  }
  if (!run.prepared) return to('prepare', prepare(null));
  if (run.uncommitted) return settle(c, run.uncommitted);
  if (!run.differsFromBase && !clearedByOperator(run)) {
    const said = run.steps.findLast(isWriterStep)?.summary ?? '';
    return ask(question('no_change', `The agent changed nothing. It said: ${said.slice(0, 500) || 'nothing.'}`, said));
  }
  return checksSettled(run) ? done(null) : check(c);
}

function settle(c: C, { status, output }: NonNullable<C['run']['uncommitted']>): Next {
  if (status === 'rejected') return fix(c, 'hook', "The repository's commit hook refuses the work", output);
  const justTried = c.run.steps.at(-1)?.id.startsWith(c.path) ?? false;
  if (status === 'failed' && justTried)
    return ask(
      question(
        'commit_failed',
        'The work could not be committed. It is kept in the worktree; resume to try again.',
        output,
      ),
    );
  const unsettled = c.run.steps.filter(
    ({ id, result }) => id.startsWith(c.path) && result?.kind === 'verify' && result.status === 'unsettled',
  );
  if (unsettled.length >= MAX_UNSETTLED)
    return ask(
      question(
        'commit_failed',
        'The worktree is changed again after every commit. Find what writes to it, then resume.',
      ),
    );
  return to('commit', operation({ kind: 'commit' }));
}

function check(c: C): Next {
  const verification = verificationAtHead(c.run);
  if (!verification) {
    c.enter('verify');
    return to('verify', operation({ kind: 'verify' }));
  }
  const failure = firstFailure(checksAtHead(c.run));
  if (verification.status === 'error')
    return ask(
      question(
        'verify_error',
        `The check \`${failure?.command}\` could not start. Mend it, then resume.`,
        failure?.output,
      ),
    );
  return fix(c, 'checks', `The check \`${failure?.command}\` fails`, failure?.output);
}

function fix(c: C, cause: 'checks' | 'hook', problem: string, output: string | undefined): Next {
  const used = c.run.fixes?.count ?? 0;
  const left = fixLimit(c.run) - used;
  if (left <= 0)
    return hold(
      question(
        'checks_failing',
        used > 0 ? `${problem} after ${counted(used, 'fix attempt')}.` : `${problem}, and no fix attempts are allowed.`,
        output,
      ),
    );
  const { task } = c.input;
  c.emit({ type: 'retry_noted', retry: { category: 'checks_failed', task, detail: `${problem}.` } });
  assign(c, { role: 'fix', cause, task, escalated: left === 1 && escalate(c, 'This is the last fix attempt') });
  return next(c);
}
