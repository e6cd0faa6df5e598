import type { ActionPreview, Effect, RunSummary } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import { ArrowRight, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusIcon } from '../../ui/badge.tsx';
import { Scroller, Subsection } from '../../ui/layout.tsx';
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

const withoutHead = (text: string, { head }: RunSummary): string => text.replaceAll(shortHash(head), 'its head');

/** What is said of every run that the action applies to. A warning always stays with its run. */
function commonNotes(runs: RunSummary[], byId: Map<string, ActionPreview>): string[] {
  const [first = [], ...others] = runs.flatMap((run) => {
    const preview = byId.get(run.id);
    if (preview?.refusal !== null) return [];
    return [preview.effect.filter(({ warns }) => !warns).map(({ text }) => withoutHead(text, run))];
  });
  return others.length > 0 ? first.filter((note) => others.every((notes) => notes.includes(note))) : [];
}

export function BulkEffects({ runs, previews }: { runs: RunSummary[]; previews: ActionPreview[] }): ReactNode {
  const byId = new Map(previews.map((preview) => [preview.id, preview]));
  const common = commonNotes(runs, byId);
  // The list may be long, so what needs reading comes first.
  const weight = ({ id }: RunSummary): number =>
    byId.get(id)?.refusal ? 2 : Number(byId.get(id)?.effect.some(({ warns }) => warns) ?? false);
  function ownEffect(run: RunSummary): Effect {
    const { refusal, effect = [] } = byId.get(run.id) ?? {};
    if (refusal) return [{ text: `Left out. ${refusal}`, warns: true }];
    return effect.filter(({ text, warns }) => warns || !common.includes(withoutHead(text, run)));
  }
  return (
    <>
      <Scroller label="What this does" className="max-h-72 rounded-md border">
        <ul className="divide-y">
          {runs
            .toSorted((a, b) => weight(b) - weight(a))
            .map((run) => (
              <li key={run.id} className="flex flex-col gap-1 px-3 py-1.5">
                <div className="flex items-center justify-between gap-3">
                  <span className="truncate font-medium">{run.title}</span>
                  <Hash>{run.head}</Hash>
                </div>
                <Statements effect={ownEffect(run)} />
              </li>
            ))}
        </ul>
      </Scroller>
      {common.length > 0 && (
        <Subsection title="For each run" className="rounded-md bg-inset px-3 py-2">
          <Statements effect={common.map((text) => ({ text, warns: false }))} />
        </Subsection>
      )}
    </>
  );
}
