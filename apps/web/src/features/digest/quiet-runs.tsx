import type { Action, RunState, RunSummary } from '@countersign/shared';
import { progressOf } from '@countersign/shared/wording';
import { type ReactNode, useState } from 'react';
import { ActionButton, MoreActions, useActions } from '../../domain/actions/buttons.tsx';
import { Button } from '../../ui/button.tsx';
import { Countdown } from '../../ui/clock.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { Part, type PartName, RunLine } from './parts.tsx';

const AT_FIRST = 5;
const PROMINENT: Partial<Record<RunState, Action[]>> = { paused: ['hand-back', 'resume'], stopped: ['resume'] };

/** The runs that call for no decision. Only the first few are shown until the reader asks for more. */
export function QuietRuns({ part, runs }: { part: PartName; runs: RunSummary[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? runs : runs.slice(0, AT_FIRST);
  const more = runs.length > AT_FIRST && (
    <Button small variant="ghost" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? 'Show fewer' : `Show all ${runs.length}`}
    </Button>
  );
  return (
    <Part name={part} count={runs.length} action={more}>
      {shown.map((run) => (
        <QuietRun key={run.id} run={run} />
      ))}
    </Part>
  );
}

function QuietRun({ run }: { run: RunSummary }): ReactNode {
  const actions = useActions(run);
  const prominent = (run.takenBack ? (['rerun'] as const) : PROMINENT[run.state])?.find((action) =>
    actions.includes(action),
  );
  return (
    <li>
      <RunLine run={run}>
        {prominent && <ActionButton run={run} action={prominent} small />}
        <MoreActions run={run} actions={actions.filter((action) => action !== prominent)} small />
      </RunLine>
      {run.takenBack && (
        <div className="text-soft text-xs">
          <TextWithCode>{run.detail ?? ''}</TextWithCode>
        </div>
      )}
      {run.state !== 'merged' && (
        <p className="wrap-anywhere line-clamp-2 text-soft text-xs">
          {progressOf(run)}
          {run.resumeAt && (
            <>
              {' · resumes in '}
              <Countdown until={run.resumeAt} />
            </>
          )}
        </p>
      )}
    </li>
  );
}
