// What earlier tasks of a planned run left for later ones.
import type { Handoff } from '@countersign/shared';
import { currentPiece } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { hasLaterTasks, openActions } from '../policy/plans/handoffs.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';

const HEADING = 'Left for later tasks';

function entryOf({ id, task, text, outcome }: Handoff): string {
  const entry = `${id} (from ${task}): ${text}`;
  if (!outcome) return entry;
  const lead =
    outcome.is === 'waived'
      ? 'An operator has let the run go on without it'
      : `The ${outcome.task ? `writer of ${outcome.task}` : 'last writer'} says that it is dealt with`;
  return `${entry}\n${lead}${outcome.note ? `: ${outcome.note}` : '.'}`;
}

const listed = (lead: string, handoffs: Handoff[]): BriefText =>
  handoffs.length > 0 && paragraphs(lead, fenced(bullets(handoffs.map(entryOf))));

function whichActionsAreDue(run: RunRecord): string {
  if (currentPiece(run)?.phase === 'write_tests') return 'Do only those that are about the tests of this part.';
  return hasLaterTasks(run)
    ? 'Do those that belong with the part at hand, and leave the rest.'
    : 'Do them all now, along with anything that is asked below.';
}

export function handoffsForWriters(run: RunRecord): BriefText {
  const notes = run.plan.handoffs.filter(({ kind }) => kind === 'note');
  return section(
    HEADING,
    listed('Writers of this run left these notes:', notes),
    listed(
      `These actions are open, and the run is not ready while one is. ${whichActionsAreDue(run)} Refuse one that goes against the specification or the house rules, and say why.`,
      openActions(run),
    ),
  );
}

/** A task's review gets the actions that its writers left or closed, and a review of the whole gets all. */
export function handoffsForReviewers({ plan }: RunRecord, task: string | null): BriefText {
  const actions = plan.handoffs.filter(
    (each) => each.kind === 'action' && (task === null || each.task === task || each.outcome?.task === task),
  );
  const open = 'An open one is no defect, unless the part at hand had to do it.';
  const closed =
    'Where a writer says that one is dealt with, check that against the code: one that was needed and is not done is a finding.';
  const advice = new Set(actions.flatMap(({ outcome }) => (outcome?.is === 'waived' ? [] : outcome ? closed : open)));
  return section(HEADING, listed(['Writers left these actions for later tasks.', ...advice].join(' '), actions));
}

/** The parts of a writer's report that leave something for later, and that close an action. */
export function handoffsForm(run: RunRecord): { sample: object; notes: (string | false)[] } {
  const mayClose = openActions(run).length > 0;
  const mayLeave = hasLaterTasks(run);
  return {
    sample: {
      ...(mayClose && { dealtWith: [{ id: "The action's id", note: 'What you did, or why it is not needed' }] }),
      ...(mayLeave && { handoffs: [] }),
    },
    notes: [
      mayClose &&
        '"dealtWith" lists each open action that is now done, or that should not be. Leave out any that is still to do.',
      mayLeave &&
        '"handoffs" is all that the writers of later parts hear from you. Add { "kind": "note", "text": "…" } for what they need to know and the plan does not say, and { "kind": "action", "text": "…" } for work that must be done before the run is ready, that no later part names, and that cannot be done in this one.',
    ],
  };
}
