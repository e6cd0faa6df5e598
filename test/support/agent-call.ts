import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Role } from '@countersign/shared';
import { never } from './until.ts';

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

export type Finding = string | { text: string; severity?: string; criterion?: string; file?: string; line?: number };

/** One call of a scripted agent: what it was told, and the means to make its process act. */
export class AgentCall {
  readonly agent: string;
  readonly role: Role;
  readonly runId: string;
  readonly head: string;
  readonly lens?: string;
  readonly task?: string;
  readonly resume?: string;
  /** Counts from 1 among the calls of this role in this run. */
  nth = 0;

  constructor(
    private readonly socket: Socket,
    private readonly nextField: () => Promise<string>,
    readonly cwd: string,
    readonly env: Record<string, string>,
    readonly brief: string,
  ) {
    this.agent = env.PUPPET_NAME;
    this.role = env.COUNTERSIGN_ROLE as Role;
    this.runId = env.COUNTERSIGN_RUN;
    this.head = env.COUNTERSIGN_HEAD;
    this.lens = env.COUNTERSIGN_LENS || undefined;
    this.task = env.COUNTERSIGN_TASK || undefined;
    this.resume = env.COUNTERSIGN_RESUME || undefined;
  }

  get alive() {
    return !this.socket.destroyed;
  }

  /** Runs shell code in the agent's own process, on its stdout and stderr. If it dies, this never settles. */
  async do(code: string) {
    if (!this.alive) return never();
    this.socket.write(`${code}\0`);
    return { status: Number(await this.nextField()), output: await this.nextField() };
  }

  /** Runs a command in the worktree, and gives its status and output. */
  sh = (command: string) => this.do(`output=$(sh -c ${quote(command)} 2>&1)`);

  async write(path: string, text: string) {
    const { status } = await this.do(`mkdir -p ${quote(dirname(path))} && printf %s ${quote(text)} > ${quote(path)}`);
    if (status !== 0) throw new Error(`The agent could not write ${path}.`);
  }

  /** Makes a change that is this call's alone. */
  change = () => this.write(`${this.role}-${this.nth}.txt`, `${this.role} ${this.nth} of ${this.runId}\n`);

  async print(line: string, stream: 'stdout' | 'stderr' = 'stdout') {
    await this.do(`printf '%s\\n' ${quote(line)}${stream === 'stderr' ? ' >&2' : ''}`);
  }

  /** Prints one event of the `command` engine. */
  emit = (event: object) => this.print(JSON.stringify(event));

  /** Reports one turn. */
  spend = (usage: object = {}) => this.emit({ type: 'usage', inputTokens: 100, outputTokens: 10, ...usage });

  exit = (code: number) => this.do(`exit ${code}`).then(never);

  async fail(error: { class?: string; message?: string; resetAt?: string }) {
    await this.emit({ type: 'error', message: 'The provider said no.', ...error });
    return this.exit(1);
  }

  /** An approval that meets every criterion, and resolves every finding, that the brief names. */
  approval(fields: object = {}) {
    const named = (pattern: RegExp) => [...new Set(this.brief.match(pattern))];
    const criteria = named(/\bAC-\d+/g).map((id) => ({ id, status: 'met' }));
    return { verdict: 'approve', summary: 'It does what was asked.', criteria, resolved: named(/\bF-\d+/g), ...fields };
  }

  /** A rejection that resolves the earlier findings and raises new ones, which is no stall. */
  objection(...findings: Finding[]) {
    const raised = (findings.length > 0 ? findings : [`Flaw ${this.nth} remains`]).map((finding) => ({
      severity: 'important',
      ...(typeof finding === 'string' ? { text: finding } : finding),
    }));
    return this.approval({ verdict: 'changes_required', summary: 'Not yet.', findings: raised });
  }

  ruling(verdict: 'cleared' | 'rejected', reasons = `It is ${verdict} on its merits.`) {
    return { verdict, head: this.head, reasons };
  }
}
