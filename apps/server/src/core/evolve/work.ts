import type { FindingReply } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';
import type { Changes } from './changes.ts';
import { dropFromQueue } from './merge-queue.ts';
import { changePiece } from './plan.ts';
import { mayHaveUncommittedWork, moveBase, moveHead } from './results.ts';
import { noteOnFinding } from './review.ts';
import { changeStep } from './steps.ts';

function noteReplies(run: RunRecord, replies: FindingReply[], by: string, at: string): void {
  for (const finding of run.review.findings) {
    const reply = replies.find((each) => each.id === finding.id);
    if (reply) noteOnFinding(run, finding, 'proposed', { kind: reply.action, by, note: reply.note, at });
  }
}

export const WORK_CHANGES: Changes = {
  work_assigned(run, { assignment }) {
    const { work, checks } = run;
    work.assignment = assignment;
    work.assignmentBegun = false;
    work.mustChange = assignment.mustChange ?? work.mustChange;
    work.blocked = null;
    dropFromQueue(run);
    run.flow.series += 1;
    const { count, from } = checks.fixes ?? { count: 0, from: run.head };
    if (!assignment.keepsFixes) checks.fixes = assignment.role === 'fix' ? { count: count + 1, from } : null;
    if (assignment.cause === 'ci' || assignment.cause === 'push') run.forge.ciFixes += 1;
    // New instructions withdraw a request to merge; mending what the merge itself turned up does not.
    if (assignment.cause === 'revision') Object.assign(run.merge, { requested: null, turnSince: null });
    changePiece(run, { failure: null, waived: false });
  },
  work_withdrawn({ work }) {
    work.assignment = null;
    work.blocked = null;
  },
  work_reported(run, { id, agent, summary, question, concerns, settled = [], replies, at }) {
    const { work } = run;
    changeStep(run, id, { summary });
    if (question === null) Object.assign(work, { assignment: null, written: true });
    else work.blocked = question;
    work.concerns = [...new Set([...work.concerns.filter((concern) => !settled.includes(concern)), ...concerns])];
    noteReplies(run, replies, agent, at);
  },
  findings_answered: (run, { replies, agent, at }) => noteReplies(run, replies, agent, at),
  head_moved(run, { head, at }) {
    moveHead(run, head, null, at);
    run.work.differsFromBase = head !== run.base;
    run.merge.requested = null;
  },
  base_followed(run, { base, forkPoint, differsFromBase }) {
    moveBase(run, base);
    run.merge.forkPoint = forkPoint ?? run.merge.forkPoint;
    run.work.differsFromBase = differsFromBase;
    // What is measured from an earlier head would now include the base's own changes.
    if (run.checks.fixes) run.checks.fixes.from = run.head;
    run.plan.changes = [];
    changePiece(run, { from: base, phaseStart: run.head });
  },
  change_outlined({ work }, { outline }) {
    work.outline = outline;
  },
  base_outdated({ work }) {
    work.prepared = false;
  },
  base_renamed(run, { to }) {
    run.baseRef = to;
    if (run.request.base !== undefined) run.request = { ...run.request, base: to };
  },
  commit_described({ work }, { message, isWhole }) {
    if (work.uncommitted) work.messages.uncommitted = message;
    if (isWhole) work.messages.whole = message;
  },
  branch_renamed(run, { branch }) {
    run.formerBranches.push(run.branch);
    run.branch = branch;
  },
  commit_ordered: mayHaveUncommittedWork,
  submodule_work_waived({ work }, { fingerprint }) {
    work.waivedSubmodules = fingerprint;
  },
  history_cleared({ work }, { ids }) {
    work.clearedHistory.push(...ids);
  },
  escalation({ work }, { to, toAgent }) {
    work.tier = to;
    work.escalatedTo = toAgent;
  },
};
