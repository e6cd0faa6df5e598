// The real dispatcher and store, on a database in memory. Only what lies beyond them is simulated.
import Sqlite from 'better-sqlite3';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { migrate } from 'drizzle-orm/better-sqlite3/migrator';
import { installation } from '../../apps/server/src/installation.ts';
import { ActiveRuns } from '../../apps/server/src/runtime/active-runs.ts';
import { Dispatcher } from '../../apps/server/src/runtime/dispatcher.ts';
import { Machine } from '../../apps/server/src/runtime/machine.ts';
import { Store } from '../../apps/server/src/store/store.ts';

/** The server logs what it survives, and none of that may happen here. */
export const THROWING_LOG = {
  error({ err }) {
    throw err;
  },
};

const template = drizzle(new Sqlite(':memory:'));
migrate(template, { migrationsFolder: installation.migrations });
const EMPTY_DATABASE = template.$client.serialize();

/** What a release with other flows makes of a position: one of them, at any depth, has a name that it does not know. */
function withUnknownFlow(position, goDeeper: () => boolean) {
  const { child } = position;
  if (child.kind === 'flow' && goDeeper()) return { ...position, child: withUnknownFlow(child, goDeeper) };
  return { ...position, flow: 'of an earlier release' };
}

export class SimulatedServer {
  readonly database = drizzle(new Sqlite(EMPTY_DATABASE));
  store: Store;
  machine: Machine;
  runs: ActiveRuns;
  dispatcher: Dispatcher;

  constructor(
    private readonly settings,
    private readonly onCommit: (run, events) => void,
  ) {
    this.start();
  }

  /** Forgets all that is in memory. With `goDeeper`, the new server knows none of the stored positions. */
  restart(goDeeper?: () => boolean) {
    this.dispatcher.drain();
    for (const run of goDeeper ? this.runs.all() : []) {
      if (!run.flow.position) continue;
      const position = withUnknownFlow(run.flow.position, goDeeper);
      const event = { type: 'flow_moved', position, at: run.updatedAt };
      this.store.log.append([{ stream: 'run', key: run.id, at: event.at, event }]);
      this.store.views.update(this.store.load(run.id), []);
    }
    this.start();
    this.dispatcher.reconsider();
  }

  close() {
    this.dispatcher.drain();
    this.database.$client.close();
  }

  private start() {
    this.store = new Store(this.database, THROWING_LOG);
    this.machine = new Machine(this.store, { machine: this.settings });
    this.runs = new ActiveRuns(this.store);
    const reactions = { perform: this.onCommit, notify: () => {} };
    this.dispatcher = new Dispatcher(this.store, this.machine, this.runs, reactions, THROWING_LOG);
    for (const id of this.store.runs.activeIds()) this.runs.get(id);
  }
}
