// `countersign merge ID@HEAD …`: each run lands at the head that was seen, or not at all.
import type { Run } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import type { Api } from './client.ts';
import { type Cli, EXIT, UsageError } from './context.ts';
import { completeHash, SHORTEST_HASH } from './options.ts';
import { type ActionOutcome, actOn, oldestFirst, previewEach, refusalIn, reportOutcomes } from './several-runs.ts';

interface Named {
  id: string;
  head: string;
}

interface MergeFlags {
  reason?: string;
  requestId?: string;
  dryRun?: boolean;
  wait?: boolean;
}

function parseRunAtHead(typed: string): Named {
  const [, id, head] = /^([^@\s]+)@([\da-f]+)$/i.exec(typed) ?? [];
  if (!id || !head || head.length < SHORTEST_HASH)
    throw new UsageError(
      `"${typed}" is not ID@HEAD, with at least ${SHORTEST_HASH} digits of the head that you looked at. "countersign digest" prints that form.`,
    );
  return { id, head: head.toLowerCase() };
}

/** Every run is read before any is acted on, so that a slip in the command merges nothing. */
async function lookUp(
  api: Api,
  named: Named[],
): Promise<{ found: { run: Run; head: string }[]; unknown: ActionOutcome[] }> {
  const found = new Map<string, { run: Run; head: string }>();
  const unknown: ActionOutcome[] = [];
  for (const { id, head: typed } of named) {
    const run = await api.runs.get.query({ id }).catch(refusalIn);
    if (typeof run === 'string') {
      unknown.push({ id, refusal: run, effect: [], run: null });
      continue;
    }
    const head = completeHash(typed, run.head);
    if ((found.get(run.id)?.head ?? head) !== head) throw new UsageError(`${run.id} is named with two heads.`);
    found.set(run.id, { run, head });
  }
  return { found: [...found.values()].sort((a, b) => oldestFirst(a.run, b.run)), unknown };
}

/** So the same command can be given again, say after the connection was lost half way. */
const isOnItsWay = (run: Run, head: string): boolean =>
  run.head === head && ((run.state === 'merged' && !run.takenBack) || run.inMergeQueue);

async function mergeOne(api: Api, run: Run, head: string, body: object): Promise<ActionOutcome> {
  const outcome = await actOn(api, 'merge', { run, body: { ...body, head } });
  if (outcome.refusal === null) return outcome;
  const now = await api.runs.get.query({ id: run.id });
  return isOnItsWay(now, head) ? { ...outcome, refusal: null, run: now } : outcome;
}

async function waitForLanding(cli: Cli, outcomes: ActionOutcome[], runs: Run[]): Promise<ActionOutcome[]> {
  const accepted = runs.filter((run) => outcomes.some(({ id, refusal }) => id === run.id && refusal === null));
  if (accepted.length === 0) return outcomes;
  const { exitCodeFor, waitForRest } = await import('./progress.ts');
  const { events } = await (await cli.api()).events.feed.query({ type: ['state_change'], limit: 1 });
  const rested = await waitForRest(cli, accepted, events[0]?.seq ?? 0);
  // A run that is ready again has not landed, and waits for a person.
  if (rested.some(({ state }) => state !== 'merged')) cli.exitCode = Math.max(EXIT.needsOperator, exitCodeFor(rested));
  return outcomes.map((outcome) => ({ ...outcome, run: rested.find(({ id }) => id === outcome.id) ?? outcome.run }));
}

export async function mergeSeveral(cli: Cli, typed: string[], { dryRun, wait, ...body }: MergeFlags): Promise<void> {
  const named = typed.map(parseRunAtHead);
  const api = await cli.api();
  const { found, unknown } = await lookUp(api, named);
  const asked: ActionOutcome[] = [];
  if (dryRun) {
    const targets = found.map(({ run, head }) => ({ run, body: { ...body, head } }));
    asked.push(...(await previewEach(api, 'merge', targets)));
  } else for (const { run, head } of found) asked.push(await mergeOne(api, run, head, body));
  const runs = found.map(({ run }) => run);
  const outcomes = wait ? await waitForLanding(cli, asked, runs) : asked;
  const landed = outcomes.filter(({ refusal, run }) => refusal === null && run?.state === 'merged').length;
  const conclusion = (accepted: number): string => {
    const rest = accepted - landed;
    if (wait || rest === 0) return `${plural(landed, 'run')} landed${rest > 0 ? `, and ${rest} did not` : ''}.`;
    return `${plural(rest, 'run is', 'runs are')} on the way to the base. "countersign queue" shows how far.`;
  };
  reportOutcomes(cli, [...outcomes, ...unknown], { dryRun, conclusion });
}
