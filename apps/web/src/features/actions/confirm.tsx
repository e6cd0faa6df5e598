import { shortHash } from '@countersign/shared/wording';
import { type ReactNode, useState } from 'react';
import type { PendingAction } from '../../domain/actions/begin.ts';
import { questionOf } from '../../domain/questions.ts';
import { Field, Input } from '../../ui/fields.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { Hash } from '../../ui/text.tsx';
import { ActionForm, type DialogProps, useCurrentRun } from './action-form.tsx';

const EFFECTS = {
  stop: 'Ends whatever is at work now. Everything written so far is kept on the branch, and you can resume later.',
  reject: 'Ends the run for good. Its branch is kept.',
  pause: 'Lets the current step finish, and starts no new one until you resume.',
  resume: 'Goes on from where the run was held. Budgets and review rounds stay as they are.',
  archive: 'Hides the run from the list and frees its worktree. Its branch and record are kept.',
};

export function ReasonField({ value, onText }: { value: string; onText(text: string): void }): ReactNode {
  return (
    <Field label="Reason" optional>
      {(control) => <Input {...control} value={value} onText={onText} placeholder="For the audit log" />}
    </Field>
  );
}

export function RunNames({ runs }: Pick<PendingAction, 'runs'>): ReactNode {
  return (
    <Scroller label="Runs" className="max-h-40 rounded-md border">
      <ul className="divide-y">
        {runs.map((run) => (
          <li key={run.id} className="flex items-center justify-between gap-3 px-3 py-1.5">
            <span className="truncate">{run.title}</span>
            <Hash>{run.head}</Hash>
          </li>
        ))}
      </ul>
    </Scroller>
  );
}

export function ConfirmDialog({ pending, action }: DialogProps & { action: keyof typeof EFFECTS }): ReactNode {
  const [reason, setReason] = useState('');
  // For a run with a question, show what the action means there: resuming, for one, can waive an objection.
  const consequences = new Set(pending.runs.map((run) => questionOf(run)?.consequences[action] ?? EFFECTS[action]));
  return (
    <ActionForm pending={pending} request={() => ({ action, reason: reason.trim() || undefined })}>
      {[...consequences].map((consequence) => (
        <p key={consequence}>{consequence}</p>
      ))}
      {pending.runs.length > 1 && <RunNames runs={pending.runs} />}
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}

export function movedHeadWarning(seen: string, current: string): string | null {
  if (seen === current) return null;
  return `The head moved from ${shortHash(seen)} to ${shortHash(current)} while this was open. Close this and look at the new commit first.`;
}

export function MergeDialog({ pending }: DialogProps): ReactNode {
  const [seen, ...others] = pending.runs;
  const [reason, setReason] = useState('');
  const { head } = useCurrentRun(seen);
  const pulls = pending.runs.flatMap(({ pullRequest }) => (pullRequest ? `#${pullRequest.number}` : []));
  const isSingle = others.length === 0;
  return (
    <ActionForm
      pending={pending}
      request={(run) => ({ action: 'merge', head: run.head, reason: reason.trim() || undefined })}
      confirm={isSingle ? `Merge ${shortHash(seen.head)}` : undefined}
      blockedBecause={isSingle && movedHeadWarning(seen.head, head)}
    >
      {pulls.length < pending.runs.length && (
        <p>
          Lands {isSingle ? 'this commit' : 'each commit'} on the branch that its run started from. If that branch has
          moved, the merge is checked first, and a conflict goes back to an agent.
        </p>
      )}
      {pulls.length > 0 && (
        <p>
          Merges {pulls.length > 1 ? 'pull requests' : 'pull request'} {pulls.join(', ')} on GitHub, under the
          repository's own rules.
        </p>
      )}
      <RunNames runs={pending.runs} />
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}
