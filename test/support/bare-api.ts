import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type LiveEvent, MachineKeys, type Overview, type StoredEvent } from '@countersign/shared';
import pino from 'pino';
import { test as base } from 'vitest';
import type { Host } from '../../apps/server/src/api/context.ts';
import { buildApp } from '../../apps/server/src/api/http/app.ts';
import { listen, stopListening } from '../../apps/server/src/api/http/listen.ts';
import { makeServices } from '../../apps/server/src/api/services.ts';
import { Home } from '../../apps/server/src/home.ts';
import type { ControlPlane, EventQuery, LiveUpdate } from '../../apps/server/src/runtime/control-plane.ts';
import { openDatabase } from '../../apps/server/src/store/database.ts';
import { WriteQueue } from '../../apps/server/src/store/write-queue.ts';
import { Client } from './client.ts';
import { ADMIN_TOKEN } from './world.ts';

const OVERVIEW: Overview = {
  needsOperator: 0,
  working: 0,
  slots: 4,
  queued: 0,
  intakePaused: false,
  sandbox: 'auto',
  noSandbox: null,
  troubles: [],
  spentTodayUsd: 0,
  spentTodayPartial: false,
  assumedTodayUsd: 0,
  dailyUsd: null,
  agents: [],
};

/** Stands in for the control plane with an event log that the test fills, faster and fuller than real runs could. */
class EventLog {
  readonly stored: StoredEvent[] = [];
  readonly #watchers = new Set<(update: LiveUpdate) => void>();
  overviews = 0;

  append(fields: object = {}) {
    const usual = { type: 'stage_change', runId: 'run-1', from: 'prepare', to: 'implement' };
    const event = { ...usual, at: new Date().toISOString(), seq: this.stored.length + 1, ...fields } as StoredEvent;
    this.stored.push(event);
    this.announce(event);
  }

  announce(event: LiveEvent) {
    for (const watcher of this.#watchers) watcher({ events: [event], runs: [] });
  }

  events({ runId, types, afterSeq = 0, beforeSeq = Number.POSITIVE_INFINITY, limit, newestFirst }: EventQuery) {
    const found = this.stored
      .slice(afterSeq, Math.max(beforeSeq - 1, 0))
      .filter((event) => (!runId || event.runId === runId) && (!types || types.includes(event.type)));
    return (newestFirst ? found.reverse() : found).slice(0, limit);
  }

  watch(watcher: (update: LiveUpdate) => void) {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  overview() {
    this.overviews += 1;
    return OVERVIEW;
  }

  latestSeq = () => this.stored.length;
  machine = () => MachineKeys.parse({ agents: {} });
  settingsHistory = () => [];
  decryptedTexts = async () => null;
  heartbeats = () => [];
  run = (id: string) => ({ id, title: `The title of ${id}` });
}

async function openBareApi(folder: string) {
  const log = new EventLog();
  const logged: string[] = [];
  const home = new Home(join(folder, 'home'));
  const database = openDatabase(home);
  const plane = log as unknown as ControlPlane;
  const dashboard = join(folder, 'web');
  const logger = pino({ level: 'debug' }, { write: (line) => logged.push(line) });
  const parts = { plane, host: {} as Host, home, env: {}, database, writes: new WriteQueue(logger) };
  const services = makeServices({ ...parts, adminToken: ADMIN_TOKEN });
  const site = { host: '127.0.0.1', publicUrl: 'https://runs.example.org' };
  const app = await buildApp({ services, site, dashboard, log: logger });
  const url = await listen(app, site.host, 0);
  const client = (headers: Record<string, string> = {}) => new Client({ url }, headers);
  const bearer = (token: string) => client({ authorization: `Bearer ${token}` });
  const close = async () => {
    await stopListening(app);
    services.subscriptions.close();
    database.close();
  };
  return { url, log, logged, dashboard, home, database, services, client, bearer, admin: bearer(ADMIN_TOKEN), close };
}

/** Gives each test an `api`: the real HTTP layer and database in this process, with no runs behind them. */
export const test = base.extend<{ api: Awaited<ReturnType<typeof openBareApi>> }>({
  api: async ({ task }, use) => {
    const folder = mkdtempSync(join(tmpdir(), `api-${task.id}-`));
    const api = await openBareApi(folder);
    await use(api);
    await api.close();
    rmSync(folder, { recursive: true });
  },
});
