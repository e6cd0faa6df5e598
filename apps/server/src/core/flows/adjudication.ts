import type { Adjudication } from '@countersign/shared';
import { all, done, type FlowContext, flow, to } from '../decision/flow.ts';
import { isPlanning } from '../model/pieces.ts';
import type { RoundKey } from '../model/run.ts';
import { adjudicatorsFor } from '../policy/agents/reviewers.ts';
import { assign } from '../policy/assignments.ts';
import { noteRetry } from '../policy/notes.ts';
import { findingsInDispute, openBlockers, rulingsAt } from '../policy/rounds.ts';
import { agentCall, type CallEnd } from './agent-call.ts';

type C = FlowContext<RoundKey>;

const rulingsOn = ({ run, input }: C): Adjudication[] =>
  rulingsAt(run, input.head).filter(({ outcome }) => outcome !== 'unavailable_model');

/** Decides, once for each head, whether it may go on past the ceiling. The outcome is left among the run's facts. */
export const adjudication = flow<RoundKey, { judge: CallEnd[] }, null>('adjudication', {
  start(c) {
    const { lens, task, round, head } = c.input;
    const ruled = rulingsOn(c).map(({ agent }) => agent);
    const role = isPlanning(c.run) ? 'arbitrate' : 'adjudicate';
    const calls = adjudicatorsFor(c.run, c.world, c.input).flatMap((among, index) =>
      among.some((agent) => ruled.includes(agent))
        ? []
        : agentCall({ role, lens, task, part: null, round, seat: index + 1, subject: head, among, optional: true }),
    );
    return to('judge', all(calls));
  },
  after: {
    judge(c, ends) {
      const { head, lens } = c.input;
      for (const end of ends) {
        if (end.is === 'failed')
          c.emit({ type: 'adjudication', head, lens, outcome: 'failed', agent: end.agent, reasons: end.why });
        if (end.is === 'unavailable')
          c.emit({ type: 'adjudication', head, lens, outcome: 'unavailable_model', agent: null, reasons: end.why });
      }
      if (ends.some(({ is }) => is === 'unavailable')) return done(null);
      c.emit({ type: 'hearing_closed', head });
      apply(c, rulingsOn(c));
      return done(null);
    },
  },
});

function apply(c: C, rulings: Adjudication[]): void {
  const { tieBreak, onRejection } = c.run.settings.review;
  const cleared = rulings.filter(({ outcome }) => outcome === 'cleared');
  const rejected = rulings.filter(({ outcome }) => outcome === 'rejected');
  if (cleared.length + rejected.length < rulings.length) return;
  const [forIt] = cleared;
  const [against] = rejected;
  const goesOn = forIt !== undefined && (!against || tieBreak === 'proceed');
  dismiss(c, rulings, goesOn);
  if (goesOn) {
    const { head, lens, task } = c.input;
    const dissent = against ? `${against.agent}: ${against.reasons}` : null;
    c.emit({
      type: 'clearance',
      head,
      lens,
      task,
      covers: 'lens',
      by: `adjudicator:${forIt.agent}`,
      reason: forIt.reasons,
      dissent,
    });
  } else if (against && !forIt && isPlanning(c.run)) {
    if (rejected.length > 1 && c.run.plan.forgivenRounds === 0) reviseOnceMore(c);
  } else if (against && (forIt ? tieBreak === 'stop' : onRejection === 'close')) {
    c.emit({
      type: 'control_changed',
      control: 'rejected',
      detail: `The adjudicator ${against.agent} rejected it: ${against.reasons}`,
    });
  }
}

/** Only what every judge dismissed. A ruling against the head that dismisses all that blocks it is still against it. */
function dismiss(c: C, rulings: Adjudication[], goesOn: boolean): void {
  const open = findingsInDispute(c.run, c.input);
  const left = open.filter(({ id }) => !rulings.every(({ dismissed }) => dismissed?.includes(id)));
  const findings = open.filter((finding) => !left.includes(finding)).map(({ id }) => id);
  const [first] = rulings;
  if (!first || findings.length === 0 || (!goesOn && openBlockers(c.run, left).length === 0)) return;
  c.emit({ type: 'waiver', head: c.input.head, by: `adjudicator:${first.agent}`, reason: first.reasons, findings });
}

function reviseOnceMore(c: C): void {
  c.emit({ type: 'plan_rounds_reset' });
  noteRetry(c, 'arbitration_revise', null, 'Both arbiters refused the plan.');
  assign(c, { role: 'plan_fix', cause: 'review', lens: 'plan' });
}
