import type { LineComment } from '@countersign/shared';
import { createSavedStore, useSelected } from '../../ui/store.ts';

/** A comment on the diff that has not been sent yet. */
export interface DraftComment extends LineComment {
  id: string;
  /** The commit whose file `line` counts in. */
  head: string;
  side: 'additions' | 'deletions';
}

const NO_COMMENTS: DraftComment[] = [];
const drafts = createSavedStore<Record<string, DraftComment[]>>('comments', {});

export function useDraftComments(runId: string): DraftComment[] {
  return useSelected(drafts, (byRun) => byRun[runId] ?? NO_COMMENTS);
}

export function addComment(runId: string, comment: DraftComment): void {
  drafts.set({ ...drafts.get(), [runId]: [...(drafts.get()[runId] ?? []), comment] });
}

export function removeComments(runId: string, gone: DraftComment[]): void {
  const { [runId]: comments = [], ...others } = drafts.get();
  const kept = comments.filter((comment) => !gone.some(({ id }) => id === comment.id));
  drafts.set(kept.length > 0 ? { ...others, [runId]: kept } : others);
}

/** The agent works at the run's head, so a line counted in any other commit is described in words. */
export function toLineComment({ file, line, text, head }: DraftComment, runHead: string): LineComment {
  if (line === undefined || head === runHead) return { file, line, text };
  return { file, text: `On line ${line} as of commit ${head.slice(0, 7)}: ${text}` };
}
