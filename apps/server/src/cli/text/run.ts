import {
  type AgentCall,
  type Effect,
  GIVING_UP,
  type Heartbeat,
  type Operation,
  type Run,
  type RunState,
  type RunSummary,
  type StoredEvent,
} from '@countersign/shared';
import {
  commandFor,
  eventSentence,
  firstFailureAndEnd,
  flagSummary,
  formatCost,
  hasAllFlags,
  heartbeatFigures,
  heartbeatWarning,
  NOTHING_FLAGGED,
  oneLine,
  quotesAgent,
  runHeadline,
  STATE_LABELS,
  shortHash,
  WORTH_A_LOOK,
} from '@countersign/shared/wording';
import { printQuoted } from '../quoted.ts';
import { type Style, styled, type Terminal, type Text } from '../terminal.ts';
import { printPlan } from './plan.ts';
import { printNoSandbox } from './sandbox.ts';

const STATE_STYLES: Partial<Record<RunState, Style>> = {
  running: 'cyan',
  needs_operator: 'yellow',
  ready: 'green',
  merged: 'green',
  stopped: 'red',
  rejected: 'red',
};

const OUTPUT_LINES = 20;

export const stateText = ({ state, takenBack }: RunSummary): Text =>
  styled(takenBack ? 'yellow' : STATE_STYLES[state], STATE_LABELS[state]);

/** Empty where it would only repeat the state. */
export const headlineText = (run: RunSummary): string =>
  runHeadline(run) === STATE_LABELS[run.state] ? '' : runHeadline(run);

/** For a table of runs: the headline, or why the run has not landed, then its flags. */
export function outlookText(run: RunSummary): Text {
  const headline = run.mergeObstacle ? `Not merged: ${run.mergeObstacle}` : headlineText(run);
  const flags = run.state === 'merged' && run.flags.length === 0 ? '' : flagSummary(run);
  return styled(
    run.takenBack || (flags && run.flags.length > 0) ? 'yellow' : 'dim',
    [headline, flags].filter(Boolean).join(' · '),
  );
}

/** A live step in one line: what is wrong with it, if anything, then its figures. */
export function heartbeatText(beat: Heartbeat): Text {
  const warning = heartbeatWarning(beat, beat.ageMs);
  const figures = heartbeatFigures(beat, beat.ageMs).join(' · ');
  return warning ? styled('yellow', `${warning} · ${figures}`) : styled('dim', figures);
}

export const clockTime = (at: string): string => new Date(at).toTimeString().slice(0, 8);

export function printEvent(terminal: Terminal, event: StoredEvent, prefix = ''): void {
  terminal.line(styled('dim', `${clockTime(event.at)}  ${prefix}`), eventSentence(event));
}

export function printFailure(terminal: Terminal, output: string): void {
  printQuoted(terminal, firstFailureAndEnd(output, OUTPUT_LINES));
}

export function printStatus(out: Terminal, run: RunSummary): void {
  const headline = headlineText(run);
  out.line(styled('bold', `${run.id}  ${oneLine(run.title)}`));
  out.line(stateText(run), headline && `: ${headline}`);
  if (run.noSandbox) printNoSandbox(out, run.noSandbox);
  else if (run.detail) out.line(oneLine(run.detail));
}

export function printFlags(out: Terminal, run: RunSummary): void {
  if (run.flags.length === 0 && !hasAllFlags(run)) return;
  out.line(run.flags.length > 0 ? `${WORTH_A_LOOK}:` : `${NOTHING_FLAGGED}.`);
  printEffect(
    out,
    run.flags.map(({ text }) => ({ text, warns: true })),
  );
}

export const asksForApproval = ({ waysOn }: Run): boolean => waysOn.some(({ action }) => action === 'approve-plan');

export function printWaysOn(out: Terminal, run: Run): void {
  if (run.evidence) (quotesAgent(run.reason) ? printQuoted : printFailure)(out, run.evidence);
  // Without a sandbox the ways on are no actions on the run, and `printStatus` has given them.
  if (run.state !== 'needs_operator' || run.noSandbox?.worker === null) return;
  if (asksForApproval(run)) printPlan(out, run);
  out.line('Ways on:');
  for (const { action, purpose } of [...run.waysOn, GIVING_UP]) {
    out.line(`  ${commandFor(run, action)}`);
    out.line(styled('dim', `    ${purpose}`));
  }
}

export function printEffect(out: Terminal, effect: Effect, indent = ''): void {
  for (const { text, warns } of effect)
    out.line(indent, styled(warns ? 'yellow' : undefined, `${warns ? '!' : '-'} ${oneLine(text)}`));
}

/** Where a run has come to rest, and what can be done about it. */
export function printOutcome(out: Terminal, run: Run): void {
  printStatus(out, run);
  out.line(`Branch ${run.branch} at ${shortHash(run.head)}, cost ${formatCost(run.usage)}`);
  if (run.pullRequest) out.line(`Pull request ${oneLine(run.pullRequest.url)}`);
  if (run.pushed) out.line(`Pushed ${shortHash(run.pushed.head)} to ${oneLine(run.pushed.remote)}`);
  if (run.pushed?.link) out.line(`Merge request ${oneLine(run.pushed.link)}`);
  printFlags(out, run);
  printWaysOn(out, run);
}

/** A run's agent calls and other steps together, in the order they started. */
export const stepsInOrder = (run: Run): (AgentCall | Operation)[] =>
  [...run.operations, ...run.steps].sort((a, b) => a.place - b.place);

/** Short names for steps, whose ids are long paths. */
export const stepNumbers = (run: Run): Map<string, number> =>
  new Map(stepsInOrder(run).map(({ id }, index) => [id, index + 1]));
