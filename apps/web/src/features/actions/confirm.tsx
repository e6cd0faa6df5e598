import { shortHash } from '@countersign/shared/wording';
import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { Intent } from '../../domain/actions/begin.ts';
import { questionOf } from '../../domain/questions.ts';
import { Field, Input } from '../../ui/fields.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { Hash } from '../../ui/text.tsx';
import { ActionForm, type DialogProps, useCurrent } from './action-form.tsx';

const EFFECTS = {
  stop: 'Ends whatever is at work now. Everything written so far is kept on the branch, and you can resume later.',
  reject: 'Ends the run for good. Its branch is kept.',
  pause: 'Lets the current step finish, and starts no new one until you resume.',
  resume: 'Goes on from where the run was held. Budgets and review rounds stay as they are.',
  rerun: 'Starts a new run from the same request, on a new branch. This run stays as it is.',
  archive: 'Hides the run from the list and frees its worktree. Its branch and record are kept.',
};

export function ReasonField({ value, onText }: { value: string; onText(text: string): void }): ReactNode {
  return (
    <Field label="Reason" optional>
      {(control) => <Input {...control} value={value} onText={onText} placeholder="For the audit log" />}
    </Field>
  );
}

export function RunNames({ runs }: Pick<Intent, 'runs'>): ReactNode {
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

export function ConfirmDialog({ intent, action }: DialogProps & { action: keyof typeof EFFECTS }): ReactNode {
  const [reason, setReason] = useState('');
  const navigate = useNavigate();
  // Resuming can waive an objection, which someone who acts from the list has not read on the run's card.
  const consequences = new Set(intent.runs.map((run) => questionOf(run)?.ways[action] ?? EFFECTS[action]));
  return (
    <ActionForm
      intent={intent}
      request={() => ({ action, reason: reason.trim() || undefined })}
      confirm={action === 'rerun' ? 'Rerun task' : undefined}
      onDone={([run]) =>
        action === 'rerun' && run && navigate({ to: '/runs/$id/{-$tab}', params: { id: run.id, tab: undefined } })
      }
    >
      {[...consequences].map((consequence) => (
        <p key={consequence}>{consequence}</p>
      ))}
      {intent.runs.length > 1 && <RunNames runs={intent.runs} />}
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}

export function movedHead(seen: string, current: string): string | null {
  if (seen === current) return null;
  return `The head moved from ${shortHash(seen)} to ${shortHash(current)} while this was open. Close this and look at the new commit first.`;
}

export function MergeDialog({ intent }: DialogProps): ReactNode {
  const [seen, ...others] = intent.runs;
  const [reason, setReason] = useState('');
  const { head } = useCurrent(seen);
  const pulls = intent.runs.flatMap(({ pullRequest }) => (pullRequest ? `#${pullRequest.number}` : []));
  const isSingle = others.length === 0;
  return (
    <ActionForm
      intent={intent}
      request={(run) => ({ action: 'merge', head: run.head, reason: reason.trim() || undefined })}
      confirm={isSingle ? `Merge ${shortHash(seen.head)}` : undefined}
      obstacle={isSingle && movedHead(seen.head, head)}
    >
      {pulls.length < intent.runs.length && (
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
      <RunNames runs={intent.runs} />
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}
