import type { Conversation } from '../core/model/results.ts';
import type { CallOutcome } from './engine.ts';
import type { Failure } from './failures/classify.ts';
import type { Answer } from './stream/answer.ts';

const NO_FAILURE = { exit: 'completed', message: null, resetAt: null, modelOnly: false } as const;

interface Ending {
  answer: Answer;
  failure: Failure | null;
  conversation: Conversation | null;
  resumeFailed: boolean;
}

export function outcomeOf({ answer, failure, conversation, resumeFailed }: Ending): CallOutcome {
  const outcome = { ...(failure ?? NO_FAILURE), answer: answer.toString(), conversation, resumeFailed };
  // A lost conversation says nothing about the account, whatever words came with it.
  return resumeFailed ? { ...outcome, exit: 'crashed', resetAt: null, modelOnly: false, conversation: null } : outcome;
}
