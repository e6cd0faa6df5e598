// The shape that every reader gives, whatever format it reads.
import { Refusal } from '../../core/model/refusal.ts';
import type { TaskFile } from '../task-file.ts';

/** Gives a file's text with plain newlines, or null if there is no such file. */
export type ReadFile = (path: string, maxBytes: number) => Promise<string | null>;

export interface Source {
  /** For pasted text, only a name for messages. */
  path: string;
  text: string;
  /** Reads a file by its path from the folder of this one. */
  beside(path: string): Promise<string | null>;
}

interface Entry {
  /** As the list's own dependencies name it. */
  id: string;
  /** `file:line`. */
  place: string;
}

/** Done or cancelled. It is met for what depends on it. */
interface DoneEntry extends Entry {
  state: 'done';
}

/** Not finished, and not to be worked on now. What depends on it is left out too. */
export interface HeldEntry extends Entry {
  state: 'held';
  title: string;
  /** Why, as the end of a sentence. Null for what is no task at all, such as an epic. */
  reason: string | null;
}

export interface OpenEntry extends Entry, Partial<Omit<TaskFile, 'id' | 'path' | 'perhapsAfter' | 'warnings'>> {
  state: 'open';
  title: string;
  task: string;
}

export type ListEntry = DoneEntry | HeldEntry | OpenEntry;

export interface TaskList {
  entries: ListEntry[];
  /** What its ids are unique within, where a repository can have several such lists. */
  namespace?: string;
  /** The format lets a dependency name something outside the list. Elsewhere that is a mistake. */
  allowsOutsideDependencies?: boolean;
  /** Each task also waits for the one before it. */
  isSequence?: boolean;
  /** As `TaskSet` has them. */
  closedKeys?: string[];
  warnings?: string[];
}

export function refuse(place: string, message: string): never {
  throw new Refusal('invalid', `${place}: ${message}`);
}
