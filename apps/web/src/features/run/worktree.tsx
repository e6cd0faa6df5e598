import type { Run, WorktreeView } from '@countersign/shared';
import { IN_CHECKOUT, NO_CONVERSATION, resumeAdvice } from '@countersign/shared/wording';
import { useMutation, useQuery } from '@tanstack/react-query';
import { FolderOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { CopyBox, CopyButton } from '../../ui/copy.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Notice } from '../../ui/states.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { toastError } from '../../ui/toasts.tsx';

/** Read again at each version of the run. */
export function useWorktree({ id, version }: Run): WorktreeView | undefined {
  return useQuery({
    queryKey: [...trpc.runs.worktree.queryKey({ id }), version],
    queryFn: ({ signal }) => api.runs.worktree.query({ id }, { signal }),
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  }).data;
}

interface WorktreeProps {
  run: Run;
  worktree: WorktreeView;
}

/** The worktree's path, or the way to get it back. */
export function WorktreePath({ run, worktree: { status, path, note } }: WorktreeProps): ReactNode {
  const mayRestore = useHasRole('operator');
  const restore = useMutation({ mutationFn: () => api.runs.open.mutate({ id: run.id }), onError: toastError });
  if (status === 'unavailable' || (status === 'in_use' && path === null)) return null;
  return (
    <div className="flex min-w-0 items-center gap-1.5">
      <FolderOpen />
      {path === null ? (
        <span>{status === 'restoring' ? 'Restoring its worktree…' : 'Its worktree was freed.'}</span>
      ) : (
        <>
          <code title={path} className="truncate text-xs">
            {path}
          </code>
          <span className="-mx-1.5 flex">
            <CopyButton label="Copy the worktree's path" text={path} />
          </span>
        </>
      )}
      {mayRestore && (status === 'freed' || note !== null) && (
        <Button small busy={restore.isPending} onClick={() => restore.mutate()}>
          Restore
        </Button>
      )}
    </div>
  );
}

function Instructions({ status, path, note, inCheckout, resume }: WorktreeView): ReactNode {
  if (status === 'in_use') return <p>The step at work is ending, and its work is kept. Change nothing yet.</p>;
  if (inCheckout)
    return (
      <>
        <p>{IN_CHECKOUT.start}</p>
        <CopyBox label="Copy the command that enters the branch" text={inCheckout.start} />
        <p>{IN_CHECKOUT.finish}</p>
        <CopyBox label="Copy the command that leaves the branch" text={inCheckout.finish} />
        <p>Then hand the run back.</p>
      </>
    );
  if (path === null) return <TextWithCode>{note ?? 'Its worktree is not there yet.'}</TextWithCode>;
  if (!resume) return <p>Work in the worktree, then hand the run back. {NO_CONVERSATION}</p>;
  return (
    <>
      <p>Work in the worktree, or go on with the conversation of {resume.agent}. Then hand the run back.</p>
      {resume.warning && <Notice tone="warn">{resume.warning}</Notice>}
      <CopyBox label="Copy the command" text={resume.command} />
      <p className="text-soft">{resumeAdvice(resume)}</p>
    </>
  );
}

export function TakenOverCard({ run, worktree }: WorktreeProps): ReactNode {
  if (!useHasRole('operator') || run.takenOverBy === null) return null;
  return (
    <Panel title={`${run.takenOverBy} has the ${worktree.inCheckout ? 'branch' : 'worktree'}`}>
      <div className="space-y-2 px-4 py-3">
        <Instructions {...worktree} />
      </div>
    </Panel>
  );
}
