// The ways in which the database can refuse a write that it would take later.
import Sqlite from 'better-sqlite3';
import { Refusal } from '../core/model/refusal.ts';

export interface Unwritable {
  /** Such a cause mostly passes within moments, so a request waits for it. */
  isBrief: boolean;
  detail: string;
  cure: string;
}

export const HELD: Unwritable = {
  isBrief: true,
  detail: 'Another program holds the write lock of the database.',
  cure: 'End its transaction, or close it. "lsof countersign.db" in the home names it.',
};

const FULL: Unwritable = {
  isBrief: false,
  detail: 'The database cannot be written, as its disk is full.',
  cure: 'Free some space.',
};

/** Null for any other error. */
export function whyUnwritable(error: unknown): Unwritable | null {
  if (!(error instanceof Sqlite.SqliteError)) return error instanceof Error ? whyUnwritable(error.cause) : null;
  if (error.code.startsWith('SQLITE_BUSY')) return HELD;
  if (error.code === 'SQLITE_FULL') return FULL;
  if (!/^SQLITE_(IOERR|READONLY|CANTOPEN)/.test(error.code)) return null;
  return {
    isBrief: false,
    detail: `The database cannot be written (${error.message}).`,
    cure: 'See whether the disk of the home is full, read-only or failing.',
  };
}

export const refusalToWrite = ({ detail, cure }: Unwritable): Refusal =>
  new Refusal('unavailable', `${detail} ${cure} Then try again.`);
