// A repository, a home and an executor for one test, with shell scripts for agents.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as base, vi } from 'vitest';
import type { AgentWork, Job, StepKey, StepLimits, Work, Workplace } from '../../apps/server/src/core/model/jobs.ts';
import { StepResult } from '../../apps/server/src/core/model/results.ts';
import type { Executor, StepObserver, Surroundings } from '../../apps/server/src/execution/executor.ts';
import { Home } from '../../apps/server/src/home.ts';

export type OpenExecutor = (options: {
  home: Home;
  env: NodeJS.ProcessEnv;
  observer: StepObserver;
  /** For what must outlast the executor, but not the test. */
  atEnd(close: () => Promise<void>): void;
}) => Promise<Executor>;

export const NO_LIMITS: StepLimits = {
  timeMs: null,
  wrapUpMs: null,
  idleMs: null,
  turnsPerCall: null,
  usdPerCall: null,
  callMs: null,
  usd: null,
  tokens: null,
};

export const until = <T>(probe: () => T | Promise<T>) => vi.waitUntil(probe, { timeout: 20_000, interval: 10 });

/** Shell that prints one event of the `command` engine. */
export const emit = (event: object) => `echo '${JSON.stringify(event)}'`;
export const usage = (more = {}) => emit({ type: 'usage', inputTokens: 10, outputTokens: 1, ...more });
/** Shell that waits for the test, or the runner, to make a file. */
export const waitFor = (file: string) => `until [ -e '${file}' ]; do sleep 0.02; done`;
/** Shell that prints "waiting", and then sleeps. */
export const HANG = `${emit({ type: 'text', text: 'waiting' })}; sleep 60`;

export function isRunning(pid: number) {
  const listing = execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' });
  return new RegExp(`^\\s*${pid}\\s+[^Z\\s]`, 'm').test(listing);
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** What the observer has been told about one step. */
export class Started {
  texts: string[] = [];
  statusFiles: string[] = [];
  progress = [];
  ended: StepResult | undefined;

  constructor(readonly job: Job) {}

  get key() {
    return this.job.key;
  }

  says = (text: string) => until(() => this.texts.some((said) => said.includes(text)));
  result = async () => StepResult.parse(await until(() => this.ended));
}

export class Repository {
  constructor(
    readonly path: string,
    readonly env: NodeJS.ProcessEnv,
  ) {
    mkdirSync(path, { recursive: true });
    this.git('init', '-q', '-b', 'main');
  }

  git(...args: string[]) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.path,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  commit(files: Record<string, string> = {}) {
    writeFiles(this.path, files);
    this.git('add', '-A');
    this.git('commit', '-q', '--no-verify', '--allow-empty', '-m', 'Change');
    return this.git('rev-parse', 'HEAD');
  }
}

export class Run {
  readonly workplace: Workplace;
  readonly path: string;
  private steps = 0;

  constructor(
    private readonly rig: Rig,
    readonly id: string,
    workplace: Partial<Workplace>,
  ) {
    const base = workplace.base ?? rig.repo.git('rev-parse', 'HEAD');
    const defaults = { copy: [], setup: [], env: {}, commandTimeoutMs: 20_000 };
    this.workplace = { repo: rig.repo.path, branch: `countersign/${id}`, base, ...defaults, ...workplace };
    this.path = rig.home.worktree(id);
  }

  get head() {
    return this.rig.repo.git('rev-parse', this.workplace.branch);
  }

  get order() {
    return { message: 'feat: do the work\n\nRun: test', from: this.head, listChangesSince: null };
  }

  /** The paths that the branch changes. */
  get changed() {
    return this.rig.repo
      .git('diff', '-z', '--name-only', '--no-renames', this.workplace.base, this.head)
      .split('\0')
      .filter(Boolean);
  }

  show = (path: string) => this.rig.repo.git('show', `${this.workplace.branch}:${path}`);
  has = (path: string) => existsSync(join(this.path, path));
  read = (path: string) => readFileSync(join(this.path, path), 'utf8').trim();

  start(work: Work, limits: Partial<StepLimits> = {}) {
    const key = { runId: this.id, stepId: `work.1/${work.kind}.${++this.steps}` };
    return this.rig.launch({ key, workplace: this.workplace, limits: { ...NO_LIMITS, ...limits }, work });
  }

  do = async (work: Work, limits?: Partial<StepLimits>) => (await this.start(work, limits)).result();
  prepare = (include: string[] = []) => this.do({ kind: 'prepare', include });
  write = (script: string, limits?: Partial<StepLimits>) => this.do(this.writer(script), limits);

  verify(commands: string[], more = {}, limits?: Partial<StepLimits>) {
    return this.do({ ...this.checks(commands), ...more }, limits);
  }

  checks(commands: string[]): Work {
    return {
      kind: 'verify',
      head: this.head,
      commands,
      rerunFailures: true,
      outputs: [],
      protect: [],
      keepTests: null,
      markersAsIn: [],
    };
  }

  reader(script: string, more: Partial<AgentWork> = {}): AgentWork {
    const { head } = this;
    const agent = {
      name: 'script',
      engine: 'command' as const,
      family: 'test',
      account: 'script',
      // A reader that ends before its brief is written gives no answer.
      command: ['sh', '-c', more.commit ? script : `read -r brief; ${script}`],
    };
    const unset = { lens: null, task: null, resume: null, answerSchema: null, baselineModel: null, statusFile: null };
    return {
      kind: 'agent',
      agent,
      role: 'review',
      subject: head,
      head,
      brief: 'The brief',
      commit: null,
      ...unset,
      ...more,
    };
  }

  writer(script: string, more: Partial<AgentWork> = {}) {
    return this.reader(script, { role: 'implement', commit: this.order, ...more });
  }
}

export class Rig {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'executor-')));
  home = new Home(join(this.dir, 'state'));
  readonly env: NodeJS.ProcessEnv = {
    PATH: [join(this.dir, 'bin'), dirname(process.execPath), process.env.PATH].join(':'),
    HOME: join(this.dir, 'home'),
    TMPDIR: join(this.dir, 'tmp'),
    GIT_CONFIG_NOSYSTEM: '1',
  };
  /** With TMPDIR passed on, every process can write a `file`. */
  readonly surroundings: Surroundings = { sandbox: 'off', passEnv: ['TMPDIR'], withheld: [], heartbeatMs: 5000 };
  readonly repo: Repository;
  private opened: Promise<Executor> | undefined;
  private readonly steps = new Map<string, Started>();
  private readonly closers: (() => Promise<void>)[] = [];
  private runs = 0;

  constructor(public open: OpenExecutor) {
    for (const folder of ['home', 'tmp', 'bin']) mkdirSync(join(this.dir, folder));
    this.repo = new Repository(join(this.dir, 'the repo'), this.env);
    this.repo.commit({ 'README.md': 'Sample\n' });
  }

  /** Opened on first use, so that a test can change `env` before. */
  executor() {
    const of = ({ runId, stepId }: StepKey) => this.steps.get(`${runId}/${stepId}`);
    const observer: StepObserver = {
      activity: (key, _, entries) => of(key).texts.push(...entries.map(({ text }) => text)),
      progress: (key, progress) => of(key).progress.push(progress),
      statusFile: (key, text) => of(key).statusFiles.push(text),
      finished: (key, result) => {
        of(key).ended = result;
      },
    };
    this.opened ??= this.open({ home: this.home, env: this.env, observer, atEnd: (close) => this.closers.push(close) });
    return this.opened;
  }

  async launch(job: Job) {
    const step = new Started(job);
    this.steps.set(`${job.key.runId}/${job.key.stepId}`, step);
    await (await this.executor()).launch(job, this.surroundings);
    return step;
  }

  run = (workplace: Partial<Workplace> = {}) => new Run(this, `run${++this.runs}`, workplace);

  async prepared(workplace?: Partial<Workplace>) {
    const run = this.run(workplace);
    const result = await run.prepare();
    if (result.kind !== 'prepare' || result.failure) throw new Error(JSON.stringify(result));
    return run;
  }

  file = (name: string) => join(this.dir, 'tmp', name);
  touch = (name: string) => writeFileSync(this.file(name), '');
  appears = (name: string) => until(() => existsSync(this.file(name)));
  read = (name: string) => readFileSync(this.file(name), 'utf8').trim();

  /** Closes the executor, as the end of the server would. */
  async letGo() {
    await (await this.opened)?.close();
    this.opened = undefined;
  }

  async close() {
    for (const step of this.steps.values()) {
      if (step.ended || !(await (await this.executor()).attach(step.key))) continue;
      await (await this.executor()).cancel(step.key, 'stopped');
      await step.result();
    }
    for (const close of this.closers) await close();
    await this.letGo();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

export const testWith = (open: OpenExecutor) =>
  base.extend<{ rig: Rig }>({
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures that a function needs from this pattern.
    rig: async ({}, use) => {
      const rig = new Rig(open);
      await use(rig);
      await rig.close();
    },
  });

export type RigTest = ReturnType<typeof testWith>;
