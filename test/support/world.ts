import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { AccessRole, AgentSettings, ConfigFile, SubmitRequest } from '@countersign/shared';
import { Client } from './client.ts';
import { killAll, processesOf } from './processes.ts';
import { type Files, Repository, writeFiles } from './repository.ts';
import { SANDBOX_WORKS } from './sandbox.ts';
import { BIN, ServerProcess } from './server-process.ts';
import { type Script, Stage } from './stage.ts';
import { TestRun } from './test-run.ts';
import { toolsFolder } from './tools.ts';

export const ADMIN_TOKEN = 'made-up-admin-token-for-tests';

/** What goes into config.yaml. An agent without an `engine` is a scripted one. */
export type Config = Partial<Omit<ConfigFile, 'agents' | 'server'>> & {
  agents?: Record<string, Partial<AgentSettings>>;
  server?: Partial<ConfigFile['server']>;
};

const USUAL_ROSTER = {
  agents: { junior: { family: 'acme' }, senior: { family: 'zenith' }, judge: { family: 'nadir' } },
  tiers: { standard: ['junior'], complex: ['senior'] },
  adjudicators: ['judge'],
};

/** A machine of a test's own: a home, a PATH, repositories, the real server, and agents that follow a script. */
export class World {
  readonly folder = join(realpathSync(tmpdir()), `cs-${randomBytes(4).toString('hex')}`);
  readonly home = join(this.folder, 'home');
  /** First on PATH, for a test's stand-in programs. */
  readonly bin = join(this.folder, 'bin');
  /** Changes to it count from the next start. */
  readonly env: NodeJS.ProcessEnv = {
    PATH: [this.bin, toolsFolder()].join(delimiter),
    HOME: join(this.folder, 'user'),
    TMPDIR: join(this.folder, 'tmp'),
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    COUNTERSIGN_HOME: this.home,
    COUNTERSIGN_TOKEN: ADMIN_TOKEN,
  };
  readonly server = new ServerProcess(this.home, this.env);
  readonly #clients: Client[] = [];
  readonly admin = this.client({ authorization: `Bearer ${ADMIN_TOKEN}` });
  /** For runs without a part of their own for the role, such as those submitted from a browser or a terminal. */
  script: Script = {};
  readonly #scripts = new Map<string, Script>();
  readonly #submissions: Promise<unknown>[] = [];
  readonly stage = new Stage(async (runId) => {
    // An agent may report before the reply that names its run has arrived.
    if (!this.#scripts.has(runId)) await Promise.allSettled(this.#submissions);
    return { ...this.script, ...this.#scripts.get(runId) };
  });
  #repositories = 0;
  #repo?: Repository;

  /** Its server confines agents wherever bubblewrap works, unless this or a test's own config says otherwise. */
  constructor(private readonly sandbox: Config['sandbox'] = SANDBOX_WORKS ? 'auto' : 'off') {}

  /** Nothing exists before this, so a world that is never used needs no closing. */
  async open() {
    mkdirSync(this.folder, { mode: 0o700 });
    for (const name of ['bin', 'user', 'tmp']) mkdirSync(join(this.folder, name));
    await this.stage.open();
    return this;
  }

  /** Where runs go unless told otherwise. */
  get repo() {
    this.#repo ??= this.newRepo();
    return this.#repo;
  }

  get signInUrl() {
    return `${this.server.url}/#token=${ADMIN_TOKEN}`;
  }

  /** A path that both the test and a confined process can write, as long as `passEnv` names TMPDIR. */
  scratch(name: string) {
    return join(this.folder, 'tmp', name);
  }

  newRepo(files?: Files, name = `repo-${++this.#repositories}`) {
    return new Repository(join(this.folder, name), this.env, files);
  }

  /** Writes config.yaml. With `agents` of its own, a test gives its own `tiers` too. */
  configure(config: Config = {}) {
    const usual = { ...(config.agents ? {} : USUAL_ROSTER), sandbox: this.sandbox, passEnv: ['TMPDIR'] };
    const { agents, ...rest } = { ...usual, ...config };
    const cast = Object.entries(agents ?? {}).map(([name, agent]: [string, Partial<AgentSettings>]) => {
      const puppet = this.stage.agent(name);
      return [name, agent.engine ? agent : { ...puppet, ...agent, env: { ...puppet.env, ...agent.env } }];
    });
    writeFiles(this.home, { 'config.yaml': JSON.stringify({ agents: Object.fromEntries(cast), ...rest }, null, 2) });
  }

  async start(config?: Config) {
    this.configure(config);
    await this.server.start();
    return this;
  }

  async submit(request: Partial<SubmitRequest> = {}, script: Script = {}) {
    const body = { task: 'Round the totals to whole cents.', ...request, repo: request.repo ?? this.repo.path };
    const submission = this.admin.trpc.runs.submit.mutate(body).then(({ id }) => {
      this.#scripts.set(id, script);
      return this.run(id);
    });
    this.#submissions.push(submission);
    return submission;
  }

  run(id: string) {
    return new TestRun(id, this.admin, this.stage);
  }

  client(headers: Record<string, string> = {}) {
    const client = new Client(this.server, headers);
    this.#clients.push(client);
    return client;
  }

  /** A client with a new token. */
  async member(name: string, role: AccessRole) {
    const { token } = await this.admin.trpc.tokens.create.mutate({ name, role });
    return Object.assign(this.client({ authorization: `Bearer ${token}` }), { token });
  }

  /** Runs the command line to its end, by default in the repository. */
  cli(args: string[], { cwd = this.repo.path, env = {} }: { cwd?: string; env?: NodeJS.ProcessEnv } = {}) {
    const options = { cwd, env: { ...this.env, ...env }, timeout: 60_000, maxBuffer: 64 << 20 };
    return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
      const child = execFile(process.execPath, [BIN, ...args], options, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
    });
  }

  /** Ends every process of this world and removes its folder. Throws what a script threw, if no wait has yet. */
  async close() {
    for (const client of this.#clients) client.close();
    const { pid } = this.server;
    // Frozen, it can start nothing between the search and the kill.
    if (pid) process.kill(pid, 'SIGSTOP');
    killAll(await processesOf(this.folder, pid ? [pid] : []));
    await this.server.ended();
    this.stage.close();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
    if (this.stage.faults.length > 0) throw this.stage.faults[0];
  }
}
