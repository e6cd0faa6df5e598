// One action on several runs. A refusal of one does not keep it from the others, and each is reported.

import {
  type Action,
  type ActionReceipt,
  type Effect,
  procedureOf,
  type Run,
  type RunSummary,
} from '@countersign/shared';
import { clip, oneLine, plural, runsOf } from '@countersign/shared/wording';
import { type Api, isOutage } from './client.ts';
import { type Cli, EXIT } from './context.ts';
import { styled, type Terminal } from './terminal.ts';
import { outlookText, printEffect, stateText } from './text/run.ts';

/** What became of one run. `run` is null if `id` names none. */
export interface ActionOutcome {
  id: string;
  refusal: string | null;
  effect: Effect;
  run: RunSummary | null;
}

export interface Target {
  run: RunSummary;
  body: object;
}

/** The server's "no". An outage is thrown on, since nobody knows whether the request arrived. */
export function refusalIn(error: unknown): string {
  if (isOutage(error) || !(error instanceof Error)) throw error;
  return error.message;
}

export function sendAction(api: Api, action: Action, id: string, body: object): Promise<ActionReceipt> {
  // The body has passed this action's own schema, which the compiler cannot follow through the table.
  return api.runs[procedureOf(action)].mutate({ id, ...body } as never);
}

export function actOn(api: Api, action: Action, { run, body }: Target): Promise<ActionOutcome> {
  return sendAction(api, action, run.id, body).then(
    ({ effect, ...after }) => ({ id: run.id, refusal: null, effect, run: after }),
    (error: unknown) => ({ id: run.id, refusal: refusalIn(error), effect: [], run }),
  );
}

export async function previewEach(api: Api, action: Action, targets: Target[]): Promise<ActionOutcome[]> {
  if (targets.length === 0) return [];
  const actions = targets.map(({ run, body }) => ({ ...body, id: run.id, action }));
  const { previews } = await api.runs.preview.mutate({ actions });
  return previews.map(({ id, refusal, effect }, place) => ({ id, refusal, effect, run: targets[place]?.run ?? null }));
}

function printOutcome(out: Terminal, { id, refusal, effect, run }: ActionOutcome, dryRun: boolean): void {
  const title = run ? `  ${clip(oneLine(run.title), 56)}  ` : '  ';
  if (refusal !== null || !run) {
    out.line(id, title, styled('red', 'Refused'));
    out.line('  ', oneLine(refusal ?? ''));
    return;
  }
  if (dryRun) out.line(id, title.trimEnd());
  else out.line(id, title, stateText(run), '  ', outlookText(run));
  printEffect(out, dryRun ? effect : effect.filter(({ warns }) => warns), '  ');
}

/** `conclusion` is given the number of runs that were not refused. */
export function reportOutcomes(
  cli: Cli,
  outcomes: ActionOutcome[],
  { dryRun = false, conclusion }: { dryRun?: boolean | undefined; conclusion(accepted: number): string },
): void {
  const refused = outcomes.filter(({ refusal }) => refusal !== null).length;
  if (refused > 0) cli.exitCode = EXIT.failed;
  const results = outcomes.map(({ id, refusal, effect, run }) => {
    const { title = null, head = null, state = null, reason = null } = run ?? {};
    return { id, title, head, state, reason, refusal, effect };
  });
  cli.report({ results }, (out) => {
    if (dryRun) out.line('Nothing was done. Without --dry-run:');
    for (const outcome of outcomes) printOutcome(out, outcome, dryRun);
    if (!dryRun) out.line(conclusion(outcomes.length - refused), refused > 0 ? ` ${refused} refused.` : '');
  });
}

/** Applies an action to those of a batch's runs that allow it. */
export async function actOnBatch(
  cli: Cli,
  action: Action,
  batch: string,
  body: object,
  dryRun?: boolean,
): Promise<void> {
  const api = await cli.api();
  const allows = ({ actions, archived }: RunSummary): boolean => !archived && actions.includes(action);
  const runs = runsOf(await api.digest.get.query({ batch }))
    .filter(allows)
    .sort(oldestFirst);
  // The queued runs are the newest. Halted last, they would start in the slots that the others give up.
  if (action === 'stop' || action === 'pause') runs.reverse();
  const conclusion = (accepted: number): string => `Done for ${plural(accepted, 'run')}.`;
  const targets = runs.map((run) => ({ run, body }));
  if (dryRun) return reportOutcomes(cli, await previewEach(api, action, targets), { dryRun, conclusion });
  const outcomes: ActionOutcome[] = [];
  for (const { id } of runs) {
    // What was done to an earlier run may have settled this one too.
    const run: Run = await api.runs.get.query({ id });
    if (allows(run)) outcomes.push(await actOn(api, action, { run, body }));
  }
  reportOutcomes(cli, outcomes, { conclusion });
}

/** A run is then acted on after those that it comes after. */
export const oldestFirst = (a: RunSummary, b: RunSummary): number => a.createdAt.localeCompare(b.createdAt);
