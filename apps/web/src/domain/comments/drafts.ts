import type { LineComment } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import { useStore } from 'zustand';
import { createSavedStore } from '../../ui/saved-store.ts';

/** A comment on the diff that has not been sent yet. */
export interface DraftComment extends LineComment {
  id: string;
  /** The commit that `line` refers to. */
  head: string;
  side: 'additions' | 'deletions';
}

const NO_COMMENTS: DraftComment[] = [];
const drafts = createSavedStore<Record<string, DraftComment[]>>('comments', {});

export function useDraftComments(runId: string): DraftComment[] {
  return useStore(drafts, ({ value }) => value[runId] ?? NO_COMMENTS);
}

export function addComment(runId: string, comment: DraftComment): void {
  drafts.setState(({ value }) => ({ value: { ...value, [runId]: [...(value[runId] ?? []), comment] } }));
}

export function removeComments(runId: string, removed: DraftComment[]): void {
  const { [runId]: comments = [], ...others } = drafts.getState().value;
  const kept = comments.filter((comment) => !removed.some(({ id }) => id === comment.id));
  drafts.setState({ value: kept.length > 0 ? { ...others, [runId]: kept } : others });
}

/** The agent works at the run's head, so a line of any other commit goes in the text and not in `line`. */
export function toLineComment({ file, line, text, head }: DraftComment, runHead: string): LineComment {
  if (line === undefined || head === runHead) return { file, line, text };
  return { file, text: `On line ${line} as of commit ${shortHash(head)}: ${text}` };
}
