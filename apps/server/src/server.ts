import { renameSync, rmSync, writeFileSync } from 'node:fs';
import type { Logger } from 'pino';
import { adminToken } from './access/admin-token.ts';
import { LocalHost } from './api/host.ts';
import { buildApp } from './api/http/app.ts';
import { listen, stopListening } from './api/http/listen.ts';
import { makeServices } from './api/services.ts';
import type { Home } from './home.ts';
import { installation } from './installation.ts';
import { openLog } from './log.ts';
import { Notifier } from './notify/notifier.ts';
import type { ControlPlane } from './runtime/control-plane.ts';
import type { ScriptedTest } from './runtime/machine.ts';
import { openControlPlane } from './runtime/open.ts';
import { loadConfig } from './settings/load.ts';
import { openDatabase } from './store/database.ts';
import { Outbox } from './store/outbox.ts';
import { WriteQueue } from './store/write-queue.ts';

export interface ServerOptions {
  home: Home;
  env: NodeJS.ProcessEnv;
  /** In place of `server.host`. */
  host?: string;
  /** In place of `server.port`. */
  port?: number;
  /** For the demo: the work that may run unconfined where no sandbox works. */
  isScripted?: ScriptedTest;
}

interface CloseOptions {
  endSteps: boolean;
}

export interface Server {
  url: string;
  signInUrl: string;
  plane: ControlPlane;
  /** Resolves once the server has closed, whoever asked it to. */
  closed: Promise<void>;
  close(options: CloseOptions): Promise<void>;
}

const SHORT_TOKEN = 16;

/** Undoes a start in reverse order, from wherever it got to. One failing step does not keep the rest from running. */
class Teardown {
  readonly #steps: ((closing: CloseOptions) => unknown)[] = [];
  #finish = (): void => {};
  #started = false;
  readonly finished = new Promise<void>((resolve) => {
    this.#finish = resolve;
  });

  constructor(private readonly log: Logger) {}

  add(step: (closing: CloseOptions) => unknown): void {
    this.#steps.unshift(step);
  }

  readonly run = async (closing: CloseOptions): Promise<void> => {
    if (this.#started) return this.finished;
    this.#started = true;
    for (const step of this.#steps) {
      try {
        await step(closing);
      } catch (error) {
        this.log.error({ err: error }, 'the server did not close cleanly');
      }
    }
    this.#finish();
  };
}

/** Opens the home, picks up its runs and listens. If it cannot, it leaves nothing open. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const log = openLog(options.env);
  const teardown = new Teardown(log);
  try {
    return await assemble(options, log, teardown);
  } catch (error) {
    await teardown.run({ endSteps: false });
    throw error;
  }
}

async function assemble({ home, env, ...flags }: ServerOptions, log: Logger, teardown: Teardown): Promise<Server> {
  const { server: settings } = (await loadConfig(home, env)).machine;
  const site = { host: flags.host ?? settings.host, publicUrl: settings.publicUrl };

  const database = openDatabase(home);
  teardown.add(() => database.close());
  // Opening the database took the home's lock, so any `server.json` that exists now was left by a crash.
  rmSync(home.serverFile, { force: true });
  teardown.add(() => rmSync(home.serverFile, { force: true }));
  const token = adminToken(home, env);
  if (token.length < SHORT_TOKEN) log.warn(`the admin token can be guessed: use ${SHORT_TOKEN} characters or more`);

  const writes = new WriteQueue(log);
  teardown.add(() => writes.stopWaiting());
  const plane = await openControlPlane({ home, env, database, writes, log, isScripted: flags.isScripted });
  teardown.add((closing) => plane.close(closing));
  const host = new LocalHost(home, env, (closing) => void setImmediate(teardown.run, closing));
  teardown.add(() => host.stopDemo());
  const services = makeServices({ plane, host, home, env, database, writes, adminToken: token });
  teardown.add(() => services.subscriptions.close());
  const revoked = await writes.request(() => services.keyring.revokeRestored());
  if (revoked.length > 0)
    log.warn(
      { names: revoked },
      'the database holds tokens that this home does not list as valid, so they were revoked',
    );

  const app = await buildApp({ services, site, dashboard: installation.dashboard, log });
  teardown.add(() => stopListening(app));
  // Workers learn of an interruption and send its result through the HTTP port, so with a fleet the steps are ended
  // before the port closes.
  teardown.add((closing) => plane.fleet && closing.endSteps && plane.close(closing));
  const url = await listen(app, site.host, flags.port ?? settings.port);
  const notifier = new Notifier({ plane, outbox: new Outbox(database), writes, env, log, url });
  teardown.add(() => notifier.close());
  writeServerFile(home, url);
  log.info({ url, home: home.root }, 'listening');

  const signInUrl = `${(site.publicUrl ?? url).replace(/\/+$/, '')}/#token=${encodeURIComponent(token)}`;
  return { url, signInUrl, plane, closed: teardown.finished, close: teardown.run };
}

/** Renamed into place, because clients watch for the file and read it at once. */
function writeServerFile(home: Home, url: string): void {
  const draft = `${home.serverFile}.new`;
  writeFileSync(draft, `${JSON.stringify({ url, pid: process.pid })}\n`);
  renameSync(draft, home.serverFile);
}
