// Reads a digest from the stored summaries and events. Only the runs that ask are replayed.
import {
  type Batch,
  type Digest,
  type DigestRequest,
  durationToMs,
  type RunState,
  type RunSummary,
  type StoredEvent,
  type TotalCost,
} from '@countersign/shared';
import { Refusal, refusalOfField } from '../../core/model/refusal.ts';
import { allLessons, batchLimitOf } from '../../core/model/streams.ts';
import { isoTime } from '../../core/model/world.ts';
import { rounded } from '../../core/policy/budget.ts';
import { entryOf, questionOf, totalCostOf } from '../../core/views/digest.ts';
import { byAccount, fallbacksOf, outagesOf } from '../../core/views/outages.ts';
import type { EventQuery } from '../../store/event-log.ts';
import type { Runtime } from '../runtime.ts';

const DEFAULT_SINCE = '24h';
/** More questions than this are listed without their evidence. */
const MOST_REPLAYS = 100;

type Parts = Pick<Runtime, 'store' | 'machine' | 'runs'>;

/** The runs of a digest, and the time that it covers. */
interface Selection {
  runs: RunSummary[];
  since: string;
  until: number;
  cost: TotalCost;
}

export function batchOf({ store, machine }: Parts, name: string): Batch {
  const { usd, assumedUsd } = machine.spentByBatch(name);
  const limitUsd = batchLimitOf(machine.shared, name);
  return { name, runs: store.runs.countInBatch(name), limitUsd, countedUsd: rounded(usd + assumedUsd) };
}

const eventsOf = ({ store }: Parts, query: Omit<EventQuery, 'limit'>): StoredEvent[] =>
  store.log.publicEvents({ ...query, limit: Number.MAX_SAFE_INTEGER });

function selectBatch({ store }: Parts, batch: string, now: number): Selection {
  const runs = store.runs.ofBatch(batch);
  const [first] = runs;
  if (!first) throw new Refusal('not_found', `There is no batch "${batch}". \`countersign batch\` lists the batches.`);
  const isUnderWay = runs.some(({ state }) => state === 'running' || state === 'queued' || state === 'waiting');
  const lastChange = runs.reduce((last, { updatedAt }) => Math.max(last, Date.parse(updatedAt)), 0);
  return { runs, since: first.createdAt, until: isUnderWay ? now : lastChange, cost: totalCostOf(runs) };
}

function selectRecent(parts: Parts, period: string, now: number): Selection {
  const { store } = parts;
  const since = isoTime(now - durationToMs(period));
  const endings = eventsOf(parts, { afterSeq: store.log.seqBefore(since), types: ['state_change'] }).flatMap((event) =>
    event.type === 'state_change' && ['merged', 'stopped', 'rejected'].includes(event.to) ? event.runId : [],
  );
  const takenBack = store.runs
    .latestMerged(since)
    .flatMap(({ id, takenBackAt }) => (takenBackAt !== null && takenBackAt >= since ? id : []));
  const runs = store.runs.openOrNamed([...endings, ...takenBack]);
  const { usd, assumedUsd } = store.ledger.spentSince(since);
  const { partial, estimated } = totalCostOf(runs.filter(({ updatedAt }) => updatedAt >= since));
  return { runs, since, until: now, cost: { usd: rounded(usd) || null, assumedUsd, partial, estimated } };
}

export function readDigest(parts: Parts, { batch, since: period }: DigestRequest, now: number): Digest {
  if (batch !== undefined && period !== undefined)
    throw refusalOfField('since', "A batch's digest covers the whole batch. Give either `batch` or `since`.");
  const { runs, since, until, cost } =
    batch === undefined ? selectRecent(parts, period ?? DEFAULT_SINCE, now) : selectBatch(parts, batch, now);
  // To archive a run is to have dealt with it, but what has landed is still the night's work.
  const inState = (...states: RunState[]): RunSummary[] =>
    runs.filter(({ state, archived }) => states.includes(state) && (!archived || state === 'merged'));
  const spent = new Set(inState('waiting').flatMap((run) => (run.reason === 'batch_budget' && run.batch) || []));
  const { agents } = parts.machine.settings;
  const ids = new Set(runs.map(({ id }) => id));
  const fallbacks = eventsOf(parts, { afterSeq: parts.store.log.seqBefore(since), types: ['fallback'] });
  const outages = outagesOf(eventsOf(parts, { types: ['agent_status'] }), { from: Date.parse(since), to: until }, now);
  return {
    batch: batch === undefined ? null : batchOf(parts, batch),
    since,
    needsYou: inState('needs_operator').map((run, place) =>
      questionOf(run, place < MOST_REPLAYS ? parts.runs.get(run.id) : null),
    ),
    spentBatches: [...spent].map((name) => batchOf(parts, name)),
    ready: inState('ready').map(entryOf),
    takenBack: inState('merged').flatMap((run) => (run.takenBack ? entryOf(run) : [])),
    landed: inState('merged').flatMap((run) => (run.takenBack ? [] : entryOf(run))),
    atWork: inState('running', 'queued', 'waiting', 'paused').map(entryOf),
    ended: inState('stopped', 'rejected').map(entryOf),
    // An agent that has left the settings can never be reset.
    outages: byAccount(
      outages.filter(({ agent }) => Object.hasOwn(agents, agent)),
      agents,
    ),
    fallbacks: fallbacksOf(fallbacks.filter(({ runId }) => runId !== null && ids.has(runId))),
    cost,
    lessons: allLessons(parts.machine.shared).filter(
      ({ status, runId, proposedAt }) =>
        status === 'proposed' && (batch === undefined ? proposedAt >= since : ids.has(runId)),
    ),
  };
}
