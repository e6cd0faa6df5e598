import { useStore } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import { createSavedStore } from '../../ui/saved-store.ts';
import type { DraftComment } from './drafts.ts';

/** Where a comment is being written. Without a line it is about the whole file. */
export type CommentPlace = Omit<DraftComment, 'text'>;

/** A comment that has been begun, and neither added nor cancelled. */
export interface CommentBox {
  runId: string;
  place: CommentPlace;
  text: string;
  /** Typed in a box that was opened on a whole file. */
  line: string;
}

const boxes = createSavedStore<CommentBox[]>('comment-boxes', []);
const isEmpty = ({ text }: CommentBox): boolean => text.trim() === '';

function change(changed: (before: CommentBox[]) => CommentBox[]): void {
  boxes.setState(({ value }) => ({ value: changed(value) }));
}

/** Where this run's boxes are. Typing in one does not change the answer, so the diff is not drawn again. */
export function useCommentPlaces(runId: string): CommentPlace[] {
  return useStore(
    boxes,
    useShallow(({ value }) => value.filter((box) => box.runId === runId).map(({ place }) => place)),
  );
}

export function useUnfinishedCount(runId: string): number {
  return useStore(boxes, ({ value }) => value.filter((box) => box.runId === runId && !isEmpty(box)).length);
}

export function useCommentBox(id: string): CommentBox | undefined {
  return useStore(boxes, ({ value }) => value.find(({ place }) => place.id === id));
}

/** Opens a box, and closes those of the run in which nothing was typed. */
export function openBox(runId: string, place: CommentPlace): void {
  change((before) => [
    ...before.filter((box) => box.runId !== runId || !isEmpty(box)),
    { runId, place, text: '', line: '' },
  ]);
}

export function typeInBox(id: string, typed: Partial<Pick<CommentBox, 'text' | 'line'>>): void {
  change((before) => before.map((box) => (box.place.id === id ? { ...box, ...typed } : box)));
}

export function closeBox(id: string): void {
  change((before) => before.filter(({ place }) => place.id !== id));
}
