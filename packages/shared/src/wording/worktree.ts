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

/** What leads to each command of a worktree's `inCheckout`. */
export const IN_CHECKOUT = {
  start:
    "In a fleet, the worktree and the writer's conversation are on a worker. Work on the branch in your own checkout:",
  finish: 'Commit your work, and leave the branch so that the run can move it:',
};
