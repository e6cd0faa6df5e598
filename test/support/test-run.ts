import {
  type Action,
  type ActionBody,
  RESTING_STATES,
  type Reason,
  type Role,
  type Run,
  type RunState,
  type StoredEvent,
} from '@countersign/shared';
import type { Client } from './client.ts';
import type { Stage } from './stage.ts';
import { until } from './until.ts';

/** An action's effect may take a step to show, so a run at rest in the wrong state gets this long to move. */
const GRACE_MS = 5000;

const describe = ({ state, reason, detail }: Run) => [state, reason, detail].filter(Boolean).join(': ');

/** One submitted run, as its test follows and steers it. */
export class TestRun {
  constructor(
    readonly id: string,
    private readonly client: Client,
    private readonly stage: Stage,
  ) {}

  get(): Promise<Run> {
    return this.client.trpc.runs.get.query({ id: this.id });
  }

  /** Waits for a state, or for a reason of `waiting` or `needs_operator`. */
  reach(wanted: RunState | Reason): Promise<Run> {
    return this.until(wanted, (run) => run.state === wanted || run.reason === wanted);
  }

  /** Fails early if a script has thrown or the run has come to rest elsewhere. */
  async until(what: string, holds: (run: Run) => unknown): Promise<Run> {
    let movedAt = Date.now();
    let seen = 'nothing';
    const probe = async () => {
      if (this.stage.faults.length > 0) throw this.stage.faults.shift();
      const run = await this.get();
      if (holds(run)) return run;
      seen = describe(run);
      if (!RESTING_STATES.includes(run.state)) movedAt = Date.now();
      if (Date.now() - movedAt > GRACE_MS) throw new Error(`The run came to rest short of ${what}.`);
      return undefined;
    };
    return until(what, probe).catch((error) => {
      error.message += `\nLast seen: ${seen}\nCalls: ${this.trail().join(', ')}`;
      throw error;
    });
  }

  /** Throws if it is refused. */
  async act<A extends Action>(action: A, body?: ActionBody<A>): Promise<Run> {
    const reply = await this.attempt(action, body);
    if (reply.status !== 200) throw new Error(`${action} was refused with ${reply.status}: ${reply.body.message}`);
    return reply.body;
  }

  attempt<A extends Action>(action: A, body?: ActionBody<A>) {
    return this.client.rest('POST', `/runs/${this.id}/${action}`, body);
  }

  async events<Type extends StoredEvent['type']>(...types: Type[]) {
    const { events } = await this.client.trpc.runs.events.query({ id: this.id });
    const isWanted = (event: StoredEvent) => types.length === 0 || types.some((type) => type === event.type);
    return events.filter(isWanted) as Extract<StoredEvent, { type: Type }>[];
  }

  /** Its agent calls so far, of these roles or of all. */
  calls(...roles: Role[]) {
    return this.stage.calls.filter(
      (call) => call.runId === this.id && (roles.length === 0 || roles.includes(call.role)),
    );
  }

  /** Waits for the nth call of a role. */
  call(role: Role, nth = 1) {
    return until(`call ${nth} of ${role}`, () => this.calls(role)[nth - 1]);
  }

  /** Such as `['implement junior', 'review senior']`. */
  trail() {
    return this.calls().map(({ role, agent }) => `${role} ${agent}`);
  }
}
