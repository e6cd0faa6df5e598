import type { ActionBody, Run } from '@countersign/shared';
import type { ReactNode } from 'react';
import { Field, Textarea } from '../../ui/fields.tsx';
import { Disclosure } from '../../ui/layout.tsx';

/** What was typed, for the texts that were touched. */
export interface AmendmentEdits {
  criteria: Record<string, string>;
  spec?: string;
}

export const NO_AMENDMENTS: AmendmentEdits = { criteria: {} };

/** The texts that differ from the run's. An emptied one is among them, so that the server refuses it. */
export function amendmentsOf(
  run: Run | undefined,
  { criteria, spec }: AmendmentEdits,
): Pick<ActionBody<'revise'>, 'acceptance' | 'spec'> {
  const acceptance = (run?.acceptance ?? []).flatMap(({ id, text: was }) => {
    const text = criteria[id]?.trim();
    return text === undefined || text === was.trim() ? [] : { id, text };
  });
  return {
    acceptance: acceptance.length > 0 ? acceptance : undefined,
    spec: spec?.trim() === run?.spec ? undefined : spec,
  };
}

interface AmendmentFieldsProps {
  run: Run;
  edits: AmendmentEdits;
  onEdits(edits: AmendmentEdits): void;
}

export function AmendmentFields({ run, edits, onEdits }: AmendmentFieldsProps): ReactNode {
  const { acceptance, spec } = run;
  const sent = amendmentsOf(run, edits).acceptance?.map(({ id }) => id) ?? [];
  if (acceptance.length === 0 && spec === null) return null;
  return (
    <div className="rounded-md border">
      <Disclosure
        startOpen={Object.keys(edits.criteria).length > 0 || edits.spec !== undefined}
        className="px-3 py-2 font-medium"
        summary={`Amend the criteria${spec === null ? '' : ' or the spec'}`}
      >
        <div className="space-y-3 border-t p-3">
          <p className="text-soft text-xs">
            The work is then reviewed again by the new words, even if the writer finds nothing to change.
          </p>
          {acceptance.map(({ id, text }) => (
            <Field key={id} name={sent.includes(id) ? `acceptance[${sent.indexOf(id)}].text` : undefined} label={id}>
              {(control) => (
                <Textarea
                  {...control}
                  rows={2}
                  required
                  value={edits.criteria[id] ?? text}
                  onText={(typed) => onEdits({ ...edits, criteria: { ...edits.criteria, [id]: typed } })}
                />
              )}
            </Field>
          ))}
          {spec !== null && (
            <Field name="spec" label="Spec">
              {(control) => (
                <Textarea
                  {...control}
                  rows={10}
                  required
                  value={edits.spec ?? spec}
                  onText={(typed) => onEdits({ ...edits, spec: typed })}
                />
              )}
            </Field>
          )}
        </div>
      </Disclosure>
    </div>
  );
}
