import { clip } from '@countersign/shared/wording';
import { type ListEntry, refuse } from './list.ts';

type State = ListEntry['state'];

const LONGEST_STATUS = 100;

const WORDS: Record<State, RegExp> = {
  done: /^(done|completed?|closed|finished|resolved|shipped|merged|cancell?ed|wont(do|fix)|rejected|dropped|abandoned|obsolete|superseded|duplicate|archived|tombstone)$/,
  held: /^(blocked|deferred|postponed|skipped|onhold|paused|waiting|icebox|draft|(in|needs|readyfor|code)?review)$/,
  open: /^(|open|todo|pending|new|ready|backlog|planned|notstarted|inprogress|doing|started|active)$/,
};

export const foldStatus = (status: string): string =>
  status
    .slice(0, LONGEST_STATUS)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '') || status;

/** What a status means in every tool that uses the word. An empty one is open. */
export const stateOf = (status: string): State | undefined =>
  (['done', 'held', 'open'] as const).find((state) => WORDS[state].test(foldStatus(status)));

export const refuseStatus = (place: string, status: string, expected: string[]): never =>
  refuse(
    place,
    `the status "${clip(status, 60)}" does not say whether this is done. Use one of: ${expected.join(', ')}.`,
  );

export const statusReason = (status: string): string => `its status is "${clip(status, 60)}".`;
