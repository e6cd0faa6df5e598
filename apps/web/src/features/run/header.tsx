import type { Action, Run, RunState, WorktreeView } from '@countersign/shared';
import { MODE_LABELS, repoName, runHeadline, STATE_LABELS } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import { Archive, Folder, FolderGit2, GitBranch, GitCommitHorizontal, Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionButton, MoreActions, useActions } from '../../domain/actions/buttons.tsx';
import { ForgeLink } from '../../domain/status/pull-request.tsx';
import { runStyle } from '../../domain/status/styles.ts';
import { Badge } from '../../ui/badge.tsx';
import { Ago } from '../../ui/clock.tsx';
import { CopyButton } from '../../ui/copy.tsx';
import { Notice } from '../../ui/states.tsx';
import { Hash } from '../../ui/text.tsx';
import { RecordMenu } from './record-menu.tsx';
import { RelatedRuns } from './related-runs.tsx';
import { WorktreePath } from './worktree.tsx';

/** These get a button; the rest go in the menu. The actions that answer a question are in the decision card. */
const PROMINENT: Record<RunState, Action[]> = {
  queued: ['prioritize', 'stop'],
  running: ['steer', 'extend', 'stop'],
  waiting: ['resume', 'extend', 'stop'],
  paused: ['hand-back', 'resume', 'stop'],
  needs_operator: ['take-over', 'stop'],
  ready: ['merge', 'revise'],
  merged: ['hand-back', 'follow-up', 'archive'],
  stopped: ['resume', 'rerun'],
  rejected: ['hand-back', 'follow-up', 'rerun'],
};

const FACT = 'flex min-w-0 items-center gap-1.5';

export function RunHeader({ run, worktree }: { run: Run; worktree: WorktreeView | undefined }): ReactNode {
  const actions = useActions(run);
  const prominent = PROMINENT[run.state].filter((action) => actions.includes(action));
  return (
    <div className="flex items-start justify-between gap-x-6 gap-y-3 max-md:flex-col">
      <div className="min-w-0 max-w-full space-y-1">
        <h1 className="font-semibold text-xl tracking-tight">{run.title}</h1>
        <div className="flex flex-wrap items-center gap-x-3 gap-y-0.5 text-soft">
          <Badge {...runStyle(run)}>{run.stopping || run.takenBack ? runHeadline(run) : STATE_LABELS[run.state]}</Badge>
          {run.archived && <Badge icon={Archive}>Archived</Badge>}
          {run.batch && (
            <Link to="/digest" search={{ batch: run.batch }} title="Its batch" className={`${FACT} hover:text-ink`}>
              <Layers />
              <span className="truncate">{run.batch}</span>
            </Link>
          )}
          <Link to="/" search={{ repo: run.repo }} title={run.repo} className={`${FACT} hover:text-ink`}>
            <FolderGit2 />
            {repoName(run.repo)}
          </Link>
          {run.folder && (
            <span className={FACT} title="The folder that the task was given in">
              <Folder />
              <code className="truncate text-xs">{run.folder}</code>
            </span>
          )}
          <span className={FACT}>
            <GitCommitHorizontal />
            <Hash>{run.head}</Hash>
          </span>
          <ForgeLink run={run} />
          <span>
            {MODE_LABELS[run.mode]} run{run.issue !== null && ` for issue #${run.issue}`} by {run.submittedBy},{' '}
            <Ago at={run.createdAt} />
          </span>
        </div>
        <div className="flex gap-x-4 text-soft max-lg:flex-col">
          <span className={`${FACT} lg:max-w-3/5 lg:shrink-0`}>
            <GitBranch />
            <code className="truncate text-xs">{run.branch}</code>
            {run.branchDeleted ? (
              '(deleted)'
            ) : (
              <span className="-mx-1.5 flex">
                <CopyButton label="Copy the branch's name" text={run.branch} />
              </span>
            )}
          </span>
          {worktree && <WorktreePath run={run} worktree={worktree} />}
        </div>
        {worktree?.note && worktree.status !== 'unavailable' && <Notice tone="warn">{worktree.note}</Notice>}
        <RelatedRuns run={run} />
      </div>
      <div className="flex shrink-0 flex-wrap gap-2 empty:hidden">
        {prominent.map((action) => (
          <ActionButton
            key={action}
            run={run}
            action={action}
            variant={['merge', 'resume', 'hand-back'].includes(action) ? 'primary' : 'plain'}
          />
        ))}
        <RecordMenu runId={run.id} />
        <MoreActions run={run} actions={actions.filter((action) => !prominent.includes(action))} />
      </div>
    </div>
  );
}
