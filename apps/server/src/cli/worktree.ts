import { setTimeout as sleep } from 'node:timers/promises';
import type { Run, WorktreeView } from '@countersign/shared';
import { IN_CHECKOUT, NO_CONVERSATION, oneLine, resumeAdvice } from '@countersign/shared/wording';
import type { Cli } from './context.ts';
import { styled, type Terminal } from './terminal.ts';

const POLL_MS = 200;

const WAITS: Partial<Record<WorktreeView['status'], string>> = {
  restoring: 'Restoring the worktree and setting it up…',
  in_use: 'Waiting for the step at work to end…',
};

/** Waits for as long as the worktree has one of these statuses. The end of a restore is no event, so it polls. */
export async function waitWhileWorktreeIs(
  cli: Cli,
  id: string,
  statuses: WorktreeView['status'][],
): Promise<WorktreeView> {
  const api = await cli.api();
  for (let said = ''; ; await sleep(POLL_MS)) {
    const view = await api.runs.worktree.query({ id });
    if (!statuses.includes(view.status)) return view;
    if (said !== view.status) cli.err.line(WAITS[view.status] ?? '');
    said = view.status;
  }
}

export function printTakenOver(out: Terminal, run: Run, { path, note, inCheckout, resume }: WorktreeView): void {
  out.line();
  if (path) out.line(`Worktree ${path}`);
  if (inCheckout) {
    for (const part of ['start', 'finish'] as const) {
      out.line(IN_CHECKOUT[part]);
      out.line(`  ${inCheckout[part]}`);
    }
  } else if (note) out.line(styled('yellow', oneLine(note)));
  if (resume) {
    if (resume.warning) out.line(styled('yellow', resume.warning));
    out.line(`Resume the conversation of ${resume.agent}:`);
    out.line(`  ${resume.command}`);
    out.line(styled('dim', `    ${resumeAdvice(resume)}`));
  } else if (path) out.line(NO_CONVERSATION);
  out.line('When you are done:');
  out.line(`  countersign hand-back ${run.id}`);
  if (run.owesWriting)
    out.line(styled('dim', '    A writer then goes on with the work that is owed, unless you add --finished.'));
}
