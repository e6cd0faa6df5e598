import type { ResumeCommand } from '../views/worktree.ts';
import { formatList } from './format.ts';

export const NO_CONVERSATION = 'No writer has left a conversation here that a CLI can resume.';

/** What to know before running the command. */
export function resumeAdvice({ variables, warning }: ResumeCommand): string {
  const unset =
    variables.length > 0 ? ` The agent's settings also set ${formatList(variables)}, which it leaves out.` : '';
  const without = warning ? '' : ", and without the worktree's own settings for the CLI";
  return `It runs as you, outside the sandbox${without}.${unset}`;
}
