import type { RunSummary } from '@countersign/shared';
import type { ReactNode } from 'react';
import { useRun } from '../../live/runs.ts';
import { Scroller } from '../../ui/layout.tsx';
import { Markdown } from '../../ui/text.tsx';

/** A summary holds only the start of a long question. The whole takes its place, unless the run asks another by now. */
export function AgentQuestion({ seen }: { seen: RunSummary }): ReactNode {
  const { data: run } = useRun(seen.id);
  const question = (run?.detail === seen.detail && run.evidence) || seen.detail;
  return (
    <Scroller label="The agent's question" className="max-h-[45dvh] border-edge border-l-2 pl-3">
      <Markdown>{question ?? ''}</Markdown>
    </Scroller>
  );
}
