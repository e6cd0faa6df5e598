import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ResumeCommand, WorktreeView } from '@countersign/shared';
import { shellWord } from '@countersign/shared/wording';
import { whyNotRebuild } from '../../core/commands/open-worktree.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { liveSteps, liveUpkeep } from '../../core/model/status.ts';
import { agentResult, isWriterStep, onlyReadsHead } from '../../core/model/steps.ts';
import { resumeCommand } from '../../engines/resume-command.ts';
import { keepConversations } from '../../execution/old-conversations.ts';
import { WorktreeNotes } from '../../workspace/notes.ts';
import type { Runtime } from '../runtime.ts';

/** Why the worktree could not be restored or set up, if that was the run's latest step. */
function rebuildFailure({ steps }: RunRecord): string | null {
  const last = steps.at(-1);
  return last?.order.kind === 'rebuild' && last.result?.kind === 'aborted' ? last.result.message : null;
}

const NEEDS_SETUP = 'It has no installed packages, which older runs give up to save disk. Restoring it runs setup.';

const IN_FIRST_SETUP = 'Its worktree is being set up. Try again in a moment.';

const absent = (status: WorktreeView['status'], note: string | null): WorktreeView => ({
  status,
  note,
  path: null,
  inCheckout: null,
  resume: null,
});

/** A worker's commits are refused while the branch is checked out, so the way in is given only once its step has ended. */
function viewOnWorker(run: RunRecord): WorktreeView {
  const note = `In a fleet, worktrees are on the workers. The run's work is on the branch ${run.branch} in ${run.repo}.`;
  if (run.operator.takenOverBy === null) return absent('unavailable', `${note} To change it, take the run over.`);
  if (liveSteps(run).length > 0) return absent('in_use', `${note} A step is still ending there.`);
  const command = `git -C ${shellWord(run.repo)} switch`;
  const inCheckout = { start: `${command} ${shellWord(run.branch)}`, finish: `${command} -` };
  return { ...absent('unavailable', note), inCheckout };
}

/** Runs' worktrees, for the people who want to look into them or work in them. */
export class Worktrees {
  constructor(private readonly runtime: Runtime) {}

  view(id: string): WorktreeView {
    const run = this.runtime.runs.get(id);
    const path = this.runtime.home.worktree(id);
    const upkeep = liveUpkeep(run);
    if (upkeep?.order.kind === 'rebuild') return absent('restoring', null);
    if (upkeep) return absent('unavailable', 'Its worktree is being freed. Try again in a moment.');
    if (!existsSync(join(path, '.git'))) return this.viewOfMissing(run);
    const { setup, needsSetup } = new WorktreeNotes(this.runtime.home.worktreeNotes(id));
    // The first setup takes every change for its own, so nobody is sent there until it has ended.
    if (!setup && !liveSteps(run).every(onlyReadsHead)) return absent('in_use', IN_FIRST_SETUP);
    if (liveSteps(run).length > 0) return { status: 'in_use', path, note: null, inCheckout: null, resume: null };
    const resume = run.operator.takenOverBy === null ? null : this.resumeCommandOf(run, path);
    const note = rebuildFailure(run) ?? (needsSetup ? NEEDS_SETUP : null);
    return { status: 'present', path, note, inCheckout: null, resume };
  }

  /** Keeps the worktree for another period. One that was freed, or whose setup then failed, is made again. */
  open(id: string): WorktreeView {
    const { status, note } = this.view(id);
    if (status === 'unavailable') throw new Refusal('conflict', note ?? '');
    if (status === 'freed' || status === 'present')
      this.runtime.dispatcher.dispatch(id, { type: 'open_worktree', mustRebuild: status === 'freed' || note !== null });
    return this.view(id);
  }

  /** For a person who takes the run over. */
  restoreIfNeeded(id: string): void {
    const { status, note } = this.view(id);
    if (status === 'freed' || note === NEEDS_SETUP) this.open(id);
  }

  /** A worktree on the server would keep the rest of a fleet's run from its workers. */
  private viewOfMissing(run: RunRecord): WorktreeView {
    const obstacle = whyNotRebuild(run);
    if (this.runtime.machine.settings.fleet && run.work.prepared && run.operator.control !== 'merged')
      return viewOnWorker(run);
    return obstacle === null ? absent('freed', rebuildFailure(run)) : absent('unavailable', obstacle);
  }

  private resumeCommandOf(run: RunRecord, path: string): ResumeCommand | null {
    const step = run.steps.filter(isWriterStep).findLast((each) => agentResult(each)?.conversation);
    const id = step && agentResult(step)?.conversation?.id;
    if (!step || !id) return null;
    const { agent: name, engine, model } = step.order;
    const configured = this.runtime.machine.settings.agents[name];
    const agent = { ...(configured?.engine === engine && configured), name, engine, model: model ?? undefined };
    keepConversations(path, this.runtime.env, [agent]);
    return resumeCommand(agent, id, path, this.runtime.env);
  }
}
