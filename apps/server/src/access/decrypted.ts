// Keeps what git-crypt encrypts from a viewer, who has no key.
import type { Diff } from '@countersign/shared';
import type { Decrypted } from '../runtime/control-plane.ts';
import { type Concealer, concealerOfValues } from './concealer.ts';

const MAY_BE_DECRYPTED = "(hidden, as it may quote git-crypt's files)";

const RAW_KEYS = ['brief', 'lastTool', 'stdoutTail', 'stderrTail'];
/** Of a transcript's entries. */
const RAW_KINDS: unknown[] = ['text', 'tool', 'retry', 'output'];

/** A text's place: the object that holds it, and its key there. */
export interface Field {
  key: string;
  owner: Record<string, unknown>;
}

const concealers = new WeakMap<string[], Concealer>();

/** What an agent is told and prints can hold short lines, and lines that no commit has yet. So all of it is hidden. */
const isRaw = ({ key, owner }: Field): boolean =>
  RAW_KEYS.includes(key) || (key === 'text' && RAW_KINDS.includes(owner.kind));

export function withoutDecrypted(text: string, field: Field, decrypted: Decrypted): string {
  if (decrypted === null || text === '') return text;
  if (isRaw(field)) return MAY_BE_DECRYPTED;
  if (decrypted === 'unknown') return ['title', 'repo', 'path', 'patch'].includes(field.key) ? text : MAY_BE_DECRYPTED;
  const conceal = concealers.get(decrypted) ?? concealerOfValues(decrypted);
  concealers.set(decrypted, conceal);
  return conceal(text);
}

/** An encrypted file is as git shows it without the key. */
export function diffForViewer(diff: Diff): Diff {
  const files = diff.files.map(({ decrypted, ...file }) =>
    decrypted ? { ...file, binary: true, additions: 0, deletions: 0, patch: '' } : file,
  );
  return { ...diff, files };
}
