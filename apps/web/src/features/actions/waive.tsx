import { plural } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { FindingText, unsettledFindings } from '../../domain/status/finding.tsx';
import { FindingExcerpt } from '../../domain/status/finding-source.tsx';
import { useRun } from '../../live/runs.ts';
import { Field, Textarea } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/states.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

export function WaiveDialog({ pending }: DialogProps): ReactNode {
  const [seen] = pending.runs;
  const query = useRun(seen.id);
  const [text, setText] = useDialogDraft(pending, 'reason', '');
  const open = query.data ? unsettledFindings(query.data) : [];
  const meant = pending.finding ?? (open.length === 1 ? open[0]?.id : undefined);
  const [ticked, setTicked] = useDialogDraft(pending, 'findings', meant ? [meant] : []);
  const findings = open.map(({ id }) => id).filter((id) => ticked.includes(id));
  // The list scrolls, and the finding whose button was pressed must be in sight.
  const listed = open.toSorted((a, b) => Number(b.id === pending.finding) - Number(a.id === pending.finding));
  const reason = text.trim();
  return (
    <ActionForm
      pending={pending}
      request={findings.length > 0 ? () => ({ action: 'waive', head: seen.head, findings, reason }) : null}
      confirm={`Waive ${findings.length > 1 ? plural(findings.length, 'finding') : (findings[0] ?? 'findings')}`}
      incomplete={!reason}
    >
      <Loaded query={query}>
        {() => (
          <fieldset className="min-w-0">
            <legend className="mb-1 font-medium">Findings that need not be mended</legend>
            <div className="max-h-72 divide-y overflow-auto rounded-md border">
              {listed.map((finding) => (
                <label key={finding.id} className="flex cursor-pointer gap-2.5 px-3 py-2 has-checked:bg-accent/5">
                  <input
                    type="checkbox"
                    className="mt-[3px] size-3.5 shrink-0"
                    checked={ticked.includes(finding.id)}
                    onChange={({ target }) =>
                      setTicked(target.checked ? [...ticked, finding.id] : ticked.filter((id) => id !== finding.id))
                    }
                  />
                  <div className="min-w-0 grow space-y-1">
                    <FindingText finding={finding} />
                    <FindingExcerpt runId={seen.id} finding={finding} />
                  </div>
                </label>
              ))}
            </div>
          </fieldset>
        )}
      </Loaded>
      <Field name="reason" label="Reason" hint="Recorded under your name, and told to later writers and reviewers.">
        {(control) => <Textarea {...control} rows={2} required autoFocus value={text} onText={setText} />}
      </Field>
    </ActionForm>
  );
}
