import type { Digest, RunSummary } from '@countersign/shared';
import { canMerge, FLAG_LABELS, splitReady } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { ACTION_ICONS, beginAction } from '../../domain/actions/begin.ts';
import { ActionButton, MoreActions, useActions } from '../../domain/actions/buttons.tsx';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { useHasRole } from '../../live/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button, buttonClass } from '../../ui/button.tsx';
import { useKeys } from '../../ui/keys.ts';
import { Part, RunLine } from './parts.tsx';

export function ReadyRuns({ digest }: { digest: Digest }): ReactNode {
  const { unflagged, flagged } = splitReady(digest);
  const mergeable = unflagged.filter(canMerge);
  const mayOperate = useHasRole('operator');
  // The dialog keeps the runs as they are shown here, so one that moves on or becomes ready meanwhile does not land.
  const mergeAll = (): void => beginAction('merge', mergeable);
  useKeys({ M: () => mayOperate && mergeAll() });
  const button = mayOperate && mergeable.length > 1 && (
    <Button variant="primary" icon={ACTION_ICONS.merge} onClick={mergeAll}>
      Merge all {mergeable.length}
    </Button>
  );
  return (
    <>
      <Part name="unflagged" count={unflagged.length} action={button}>
        {unflagged.map((run) => (
          <ReadyRun key={run.id} run={run} />
        ))}
      </Part>
      <Part name="flagged" count={flagged.length}>
        {flagged.map((run) => (
          <ReadyRun key={run.id} run={run} />
        ))}
      </Part>
    </>
  );
}

function ReadyRun({ run }: { run: RunSummary }): ReactNode {
  const actions = useActions(run);
  const isFlagged = run.flags.length > 0;
  const changes = (
    <TabLink runId={run.id} tab="changes" className={buttonClass(isFlagged ? 'plain' : 'ghost', true)}>
      Changes
    </TabLink>
  );
  return (
    <li className="space-y-1">
      <RunLine run={run}>
        <div className="flex gap-2 max-sm:hidden">{changes}</div>
        {actions.includes('merge') && <ActionButton run={run} action="merge" small />}
        <MoreActions run={run} actions={actions.filter((action) => action !== 'merge')} small />
      </RunLine>
      <Flags run={run} />
      {isFlagged && <div className="pt-1 sm:hidden">{changes}</div>}
      {!isFlagged && run.mergeObstacle && <p className="text-soft text-xs">Not merged: {run.mergeObstacle}.</p>}
    </li>
  );
}

export function Flags({ run }: { run: RunSummary }): ReactNode {
  return run.flags.map(({ code, text }) => (
    <p key={`${code} ${text}`} className="wrap-anywhere line-clamp-4">
      <span className="mr-2">
        <Badge tone="warn">{FLAG_LABELS[code]}</Badge>
      </span>
      {text}
    </p>
  ));
}
