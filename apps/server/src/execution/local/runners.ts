import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Home } from '../../home.ts';
import { builtProgram } from '../built-programs.ts';
import { clock } from '../clock.ts';
import { processTable } from '../processes/table.ts';
import { type LinkListener, RunnerLink } from './link.ts';

/** Node starts a process by forking itself, which takes the longer the more memory it holds. */
const SMALL_HEAP = '--max-semi-space-size=1';

const LOG_BYTES = 1 << 20;
const START_MS = 60_000;

export const RUNNER_SCRIPT = builtProgram('runner');

export const runnerLogOf = (home: Home): string => join(home.runner, 'runner.log');

export const socketsOf = ({ runner: folder }: Home): string[] =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith('.sock'))
    .map((name) => join(folder, name));

/** A runner that has never answered has not said who it is, but its command line names its socket. */
export async function pidOfRunnerAt(socket: string): Promise<number | null> {
  const marks = [SMALL_HEAP, `/runner/${basename(socket)}`];
  const rows = (await processTable.list()).filter((row) => marks.every((mark) => row.commandIncludes(mark)));
  // It leads its own process group, unlike a copy of it that is about to become another program.
  return rows.find(({ pid, group }) => pid === group)?.pid ?? null;
}

/** Finds a home's runners, and starts one when none is of this build. */
export class Runners {
  private readonly links = new Map<string, RunnerLink>();
  private starting: Promise<RunnerLink> | undefined;
  private searching: Promise<void> | undefined;
  private build: string | undefined;

  constructor(
    private readonly home: Home,
    private readonly env: NodeJS.ProcessEnv,
    private readonly script: string,
    private readonly listener: LinkListener,
  ) {}

  private get open(): RunnerLink[] {
    for (const [path, link] of this.links) if (!link.isOpen) this.links.delete(path);
    return [...this.links.values()];
  }

  private get current(): RunnerLink | undefined {
    this.build ??= createHash('sha1').update(readFileSync(this.script)).digest('hex');
    return this.open.find(({ build }) => build === this.build);
  }

  /** The runner that has the step, or else the one that takes new steps. */
  async for(stepName?: string): Promise<RunnerLink> {
    await this.searching;
    const known = this.open.find(({ inherited }) => stepName !== undefined && inherited.has(stepName)) ?? this.current;
    if (known) return known;
    this.starting ??= this.start().finally(() => {
      this.starting = undefined;
    });
    return this.starting;
  }

  /** Connects to every runner that is alive, and clears away the sockets of the dead. */
  search(): Promise<void> {
    this.searching ??= this.connectAll().finally(() => {
      this.searching = undefined;
    });
    return this.searching;
  }

  /** Disconnects from runners of other builds that have no steps left, which makes them exit. */
  releaseIdleRunners(): void {
    if (this.open.length < 2) return;
    for (const link of this.open) if (link !== this.current && link.inherited.size === 0) link.close();
  }

  async close(): Promise<void> {
    // One after the other, as a search that finds no runner leads to a start.
    await Promise.allSettled([this.searching]);
    await Promise.allSettled([this.starting]);
    for (const link of this.open) link.close();
  }

  private async connectAll(): Promise<void> {
    await Promise.allSettled([this.starting]);
    for (const path of socketsOf(this.home)) {
      if (this.links.get(path)?.isOpen) continue;
      if (!(await this.connect(path))) rmSync(path, { force: true });
    }
    this.releaseIdleRunners();
  }

  private async connect(path: string): Promise<RunnerLink | null> {
    const link = await RunnerLink.open(path, this.env, this.listener);
    if (link) this.links.set(path, link);
    return link;
  }

  private async start(): Promise<RunnerLink> {
    const { home, env } = this;
    mkdirSync(home.runner, { recursive: true, mode: 0o700 });
    const socket = join(home.runner, `${randomBytes(4).toString('hex')}.sock`);
    const logFile = runnerLogOf(home);
    const isLong = (statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES;
    const log = openSync(logFile, isLong ? 'w' : 'a', 0o600);
    // The runner's environment gets no secrets, because any process of the same user could read it. The server's
    // environment is sent over the socket instead.
    const { PATH, HOME, TZ, LANG } = env;
    const runner = spawn(process.execPath, [SMALL_HEAP, this.script, home.root, socket, this.build ?? ''], {
      cwd: '/',
      env: { PATH, HOME, TZ, LANG },
      detached: true,
      stdio: ['ignore', 'pipe', log],
    });
    closeSync(log);
    const cancelTimer = clock.after(START_MS, () => runner.kill('SIGKILL'));
    await Promise.race([once(runner, 'exit'), runner.stdout && once(runner.stdout, 'data')]).finally(cancelTimer);
    runner.stdout?.destroy();
    runner.unref();

    const link = await this.connect(socket);
    if (!link) throw new Error(`The runner process did not start. Its log is ${logFile}.`);
    this.releaseIdleRunners();
    return link;
  }
}
