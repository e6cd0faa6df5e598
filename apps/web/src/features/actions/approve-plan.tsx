import { plural, shortHash } from '@countersign/shared/wording';
import { type ReactNode, useState } from 'react';
import { useRun } from '../../live/runs.ts';
import { Scroller, Subsection } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { ReasonField } from './reason-field.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

export function ApprovePlanDialog({ pending }: DialogProps): ReactNode {
  const query = useRun(pending.runs[0].id);
  const [reason, setReason] = useDialogDraft(pending, 'reason', '');
  const isFresh = query.data && query.data.version >= pending.runs[0].version;
  const latest = isFresh ? query.data?.plan : null;
  // The approval names the plan that this dialog first showed.
  const [plan, setPlan] = useState(latest);
  if (!plan && latest) setPlan(latest);
  return (
    <ActionForm
      pending={pending}
      request={plan ? () => ({ action: 'approve-plan', hash: plan.hash, reason: reason.trim() || undefined }) : null}
      confirm="Approve plan"
    >
      <Loaded query={query}>
        {() =>
          plan && (
            <Subsection title={`Plan ${shortHash(plan.hash)}, ${plural(plan.tasks.length, 'task')}`}>
              <Scroller label="Tasks" className="max-h-56 rounded-md border">
                <ol className="divide-y">
                  {plan.tasks.map((task) => (
                    <li key={task.id} className="px-3 py-1.5">
                      <span className="inline-block min-w-8 pr-2 text-soft">{task.id}</span>
                      {task.title}
                    </li>
                  ))}
                </ol>
              </Scroller>
            </Subsection>
          )
        }
      </Loaded>
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}
