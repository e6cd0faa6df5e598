import type { ActionPreview, Effect, RunSummary } from '@countersign/shared';
import { ArrowRight, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusIcon } from '../../ui/badge.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { Notice } from '../../ui/states.tsx';
import { Hash } from '../../ui/text.tsx';

function Statements({ effect }: { effect: Effect }): ReactNode {
  return (
    <ul className="space-y-1 empty:hidden">
      {effect.map(({ text, warns }) => (
        <li key={text} className="flex gap-2">
          <StatusIcon
            tone={warns ? 'warn' : 'neutral'}
            icon={warns ? TriangleAlert : ArrowRight}
            className="mt-[3px]"
          />
          <span className="min-w-0">{text}</span>
        </li>
      ))}
    </ul>
  );
}

/** What the action would do to one run, or why it would be refused. */
export function SingleEffect({ preview }: { preview: ActionPreview }): ReactNode {
  if (preview.refusal !== null)
    return (
      <Notice tone="warn" alert>
        This cannot be done. {preview.refusal}
      </Notice>
    );
  return (
    <section aria-label="What this does" className="rounded-md bg-inset px-3 py-2">
      <Statements effect={preview.effect} />
    </section>
  );
}

export function BulkEffects({ runs, previews }: { runs: RunSummary[]; previews: ActionPreview[] }): ReactNode {
  const byId = new Map(previews.map((preview) => [preview.id, preview]));
  // The list may be long, so what needs reading comes first.
  const weight = ({ id }: RunSummary): number =>
    byId.get(id)?.refusal ? 2 : Number(byId.get(id)?.effect.some(({ warns }) => warns) ?? false);
  return (
    <Scroller label="What this does" className="max-h-72 rounded-md border">
      <ul className="divide-y">
        {runs
          .toSorted((a, b) => weight(b) - weight(a))
          .map(({ id, title, head }) => {
            const { refusal, effect = [] } = byId.get(id) ?? {};
            return (
              <li key={id} className="space-y-1 px-3 py-2">
                <div className="flex items-center justify-between gap-3">
                  <span className="truncate font-medium">{title}</span>
                  <Hash>{head}</Hash>
                </div>
                <Statements effect={refusal ? [{ text: `Left out. ${refusal}`, warns: true }] : effect} />
              </li>
            );
          })}
      </ul>
    </Scroller>
  );
}
