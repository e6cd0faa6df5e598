// Facts that belong to no single run. Like a run's, they are what a log of events adds up to.
import type { AgentStatus, Exit, MachineAction, StoredEvent } from '@countersign/shared';
import type { Unstamped } from './events.ts';
import {
  evolveLessons,
  type LessonDecided,
  type LessonProposed,
  type LessonScope,
  type StoredLesson,
} from './lessons.ts';

export interface Health {
  status: AgentStatus;
  until: string | null;
  /** With the status `ready`: how its last test failed, until a call succeeds. */
  cause: Exit | null;
  message: string | null;
  /** The last cooldown for the provider's own trouble, which doubles until a call succeeds. */
  backoffMs: number | null;
}

type PublicEvent<Type> = Unstamped<Extract<StoredEvent, { type: Type }>>;

export type BatchRest = PublicEvent<'batch_rest'>;

export interface BatchFacts {
  limitUsd: number | null;
  /** How it stood when it last came to rest. */
  rest: BatchRest | null;
}

/** Each stream has a log for every key. A new kind of shared fact is an entry here and one in `EVOLVE`. */
interface Streams {
  /** By the agent's name. */
  agent: { event: PublicEvent<'agent_status'> & Health; state: Health };
  /** By the batch's name. */
  batch: { event: PublicEvent<'batch_limit'> | BatchRest; state: BatchFacts };
  /** By the `repoId`. */
  lesson: { event: LessonProposed | LessonDecided; state: StoredLesson[] };
  /** One key, `INTAKE`. */
  switch: { event: PublicEvent<'intake'>; state: { paused: boolean } };
  /** By the action. These are only for the record. */
  machine: { event: PublicEvent<'machine_action'>; state: null };
}

export const INTAKE = 'intake';

export type SharedStream = keyof Streams;

export type SharedEvent<Stream extends SharedStream = SharedStream> = {
  [Each in Stream]: { stream: Each; key: string; event: Streams[Each]['event'] };
}[Stream];

export const machineAction = (action: MachineAction, by: string, worker: string | null = null): SharedEvent => ({
  stream: 'machine',
  key: action,
  event: { type: 'machine_action', action, by, worker },
});

export type StampedSharedEvent = SharedEvent & { at: string };

export type SharedFacts = { [Stream in SharedStream]: ReadonlyMap<string, Streams[Stream]['state']> };

export const NO_SHARED_FACTS: SharedFacts = {
  agent: new Map(),
  batch: new Map(),
  lesson: new Map(),
  switch: new Map(),
  machine: new Map(),
};

const EVOLVE: {
  [Stream in SharedStream]: (
    state: Streams[Stream]['state'] | undefined,
    event: Streams[Stream]['event'],
  ) => Streams[Stream]['state'];
} = {
  agent: (_, { status, until, cause, message, backoffMs }) => ({ status, until, cause, message, backoffMs }),
  batch: (state = { limitUsd: null, rest: null }, event) =>
    event.type === 'batch_limit' ? { ...state, limitUsd: event.usd } : { ...state, rest: event },
  lesson: (lessons = [], event) => evolveLessons(lessons, event),
  switch: (_, { paused }) => ({ paused }),
  machine: () => null,
};

export const SHARED_STREAMS = Object.keys(EVOLVE) as SharedStream[];

export function evolveShared<Stream extends SharedStream>(
  facts: SharedFacts,
  { stream, key, event }: SharedEvent<Stream>,
): SharedFacts {
  const states: SharedFacts[Stream] = facts[stream];
  return { ...facts, [stream]: new Map(states).set(key, EVOLVE[stream](states.get(key), event)) };
}

export const isIntakePaused = (facts: SharedFacts): boolean => facts.switch.get(INTAKE)?.paused ?? false;

export const batchLimitOf = (facts: SharedFacts, batch: string): number | null =>
  facts.batch.get(batch)?.limitUsd ?? null;

const lessonsOf = (facts: SharedFacts, repoId: string): StoredLesson[] => facts.lesson.get(repoId) ?? [];

export const allLessons = (facts: SharedFacts): StoredLesson[] => [...facts.lesson.values()].flat();

/** The lessons as they stand now that belong to a repository, whose `repoId` they may share with another's. */
export function ownLessons(facts: SharedFacts, { foreign, moved, repoId }: LessonScope): StoredLesson[] {
  const fromElsewhere = moved.length > 0 ? allLessons(facts).filter(({ id }) => moved.includes(id)) : [];
  return [...fromElsewhere, ...lessonsOf(facts, repoId).filter(({ id }) => !foreign.includes(id))];
}
