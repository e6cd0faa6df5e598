import type { Plan } from '@countersign/shared';
import { handoffStanding } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Panel } from '../../ui/layout.tsx';
import { Markdown } from '../../ui/text.tsx';

export function Handoffs({ plan: { handoffs } }: { plan: Plan }): ReactNode {
  if (handoffs.length === 0) return null;
  return (
    <Panel title="Left for later tasks">
      <ol className="divide-y">
        {handoffs.map((handoff) => (
          <li key={handoff.id} className="flex items-baseline gap-x-2 px-4 py-2">
            <span className="min-w-10 shrink-0 text-soft">{handoff.id}</span>
            <div className="min-w-0 grow">
              <p className="font-medium">{handoffStanding(handoff)}</p>
              <Markdown>{handoff.text}</Markdown>
              <div className="text-soft">{handoff.outcome?.note && <Markdown>{handoff.outcome.note}</Markdown>}</div>
            </div>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
