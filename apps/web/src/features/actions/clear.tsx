import type { Run } from '@countersign/shared';
import { plural, shortHash } from '@countersign/shared/wording';
import { type ReactNode, useState } from 'react';
import { CheckList } from '../../domain/status/check-list.tsx';
import { FindingText, unsettledFindings } from '../../domain/status/finding.tsx';
import { FindingExcerpt } from '../../domain/status/finding-source.tsx';
import { FlagsAndProof } from '../../domain/status/proof.tsx';
import { useRun } from '../../live/runs.ts';
import { RadioCards } from '../../ui/choices.tsx';
import { Field, Textarea } from '../../ui/fields.tsx';
import { Scroller, Subsection } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

const SCOPES = [
  { value: 'checksOnly', label: 'Only the checks', hint: 'The commit still goes to review.' },
  { value: 'despiteChecks', label: 'Checks and review', hint: 'No reviewer looks at the commit.' },
] as const;

type Scope = (typeof SCOPES)[number]['value'];

/** Why clearing this head must also waive its checks, or null if it need not. */
function checksProblem(
  { reason, verification, clearances, pullRequest }: Run,
  head: string,
): 'failed' | 'not_run' | null {
  if (reason === 'checks_failing' || (pullRequest?.head === head && pullRequest.ci === 'failed')) return 'failed';
  const awaitsCi = reason === 'forge_checks' || reason === 'delivery_failed';
  if (awaitsCi && pullRequest?.head === head && pullRequest.ci === 'pending') return 'failed';
  const isWaived = clearances.some(
    (each) => each.head === head && (each.covers === 'checks' || each.covers === 'everything'),
  );
  if (isWaived || reason === 'no_change') return null;
  if (verification?.head !== head) return 'not_run';
  return verification.status === 'failed' || verification.status === 'error' ? 'failed' : null;
}

export function ClearDialog({ pending }: DialogProps): ReactNode {
  const [seen] = pending.runs;
  const { head } = seen;
  const query = useRun(seen.id);
  const [reason, setReason] = useDialogDraft(pending, 'reason', '');
  const [chosen, setChosen] = useState<Scope>('checksOnly');
  const checks = query.data ? checksProblem(query.data, head) : null;
  const scope = checks && (checks === 'failed' ? chosen : 'despiteChecks');
  return (
    <ActionForm
      pending={pending}
      request={
        query.data ? () => ({ action: 'clear', head, reason: reason.trim(), ...(scope && { [scope]: true }) }) : null
      }
      confirm={`Clear ${shortHash(head)}`}
      incomplete={reason.trim() === ''}
    >
      {(preview) => (
        <>
          <Subsection title="Commit">
            <code className="block break-all rounded-md bg-inset px-3 py-2 text-soft text-xs">
              <b className="font-semibold text-ink">{shortHash(head)}</b>
              {head.slice(7)}
            </code>
          </Subsection>
          <Loaded query={query}>
            {(run) => (
              <>
                <Subsection title="Checks">
                  <CheckList run={run} head={head} />
                </Subsection>
                {run.head === head && <FlagsAndProof run={run} flags="with" />}
                {checks === 'failed' && (
                  <RadioCards
                    label="Its checks have not passed. Waive"
                    value={chosen}
                    options={SCOPES}
                    onPick={setChosen}
                    className="sm:grid-cols-2"
                  />
                )}
                <AcceptedFindings run={run} ids={preview?.acceptedFindings ?? []} />
              </>
            )}
          </Loaded>
          <Field
            name="reason"
            label="Reason"
            hint="Recorded under your name. A clearance covers this commit and never a later one."
          >
            {(control) => (
              <Textarea
                {...control}
                rows={2}
                required
                autoFocus
                value={reason}
                onText={setReason}
                placeholder="Why this commit may go on"
              />
            )}
          </Field>
        </>
      )}
    </ActionForm>
  );
}

function AcceptedFindings({ run, ids }: { run: Run; ids: string[] }): ReactNode {
  const findings = unsettledFindings(run).filter(({ id }) => ids.includes(id));
  if (findings.length === 0) return null;
  return (
    <Subsection title={`You accept ${plural(findings.length, 'open finding')}`}>
      <Scroller label="Open findings" className="max-h-56 rounded-md border">
        <ul className="divide-y">
          {findings.map((finding) => (
            <li key={finding.id} className="space-y-1 px-3 py-2">
              <FindingText finding={finding} />
              <FindingExcerpt runId={run.id} finding={finding} />
            </li>
          ))}
        </ul>
      </Scroller>
    </Subsection>
  );
}
