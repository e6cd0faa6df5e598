import type { EventOf, RunEvent } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';

/** What each kind of event does to a run. `run` is an immer draft, so it is changed in place. */
export type Changes = { [Type in RunEvent['type']]?: (run: RunRecord, event: EventOf<Type>) => void };
