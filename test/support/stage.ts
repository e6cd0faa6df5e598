import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Role } from '@countersign/shared';
import { AgentCall } from './agent-call.ts';

const PUPPET = fileURLToPath(new URL('puppet.sh', import.meta.url));

/** What each role does. The value that a part gives is the agent's answer: text as it is, anything else as JSON. */
export type Script = Partial<Record<Role, (call: AgentCall) => unknown>>;

const USUAL: Script = {
  review: (call) => call.approval(),
  adjudicate: (call) => call.ruling('rejected'),
  arbitrate: (call) => call.ruling('rejected'),
};

/** Where scripted agents report, each from its own real process, to be told what to do. */
export class Stage {
  readonly calls: AgentCall[] = [];
  /** What scripts have thrown, such as a failed expectation. */
  readonly faults: unknown[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (socket) => {
    this.#play(socket).catch((fault) => this.faults.push(fault));
  });

  constructor(private readonly scriptFor: (runId: string) => Promise<Script>) {}

  async open() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
  }

  /** The settings of an agent that plays here. */
  agent(name: string) {
    const env = { PUPPET_NAME: name, PUPPET_PORT: String((this.#server.address() as AddressInfo).port) };
    return { engine: 'command', command: ['bash', PUPPET], env };
  }

  close() {
    for (const socket of this.#sockets) socket.destroy();
    this.#server.close();
  }

  async #play(socket: Socket) {
    this.#sockets.add(socket);
    const next = fieldsOf(socket);
    const call = new AgentCall(socket, next, await next(), variables(await next()), await next());
    const script = await this.scriptFor(call.runId);
    this.calls.push(call);
    call.nth = this.calls.filter(({ runId, role }) => runId === call.runId && role === call.role).length;

    const part = script[call.role] ?? USUAL[call.role] ?? call.change;
    const answer = (await part(call)) ?? 'The work is done.';
    await call.emit({ type: 'result', text: typeof answer === 'string' ? answer : JSON.stringify(answer) });
    await call.exit(0);
  }
}

/** Gives the way to await the socket's next NUL-ended field. */
function fieldsOf(socket: Socket): () => Promise<string> {
  const fields: string[] = [];
  const readers: ((field: string) => void)[] = [];
  let partial = '';
  const handOut = () => {
    while (fields.length > 0 && readers.length > 0) readers.shift()?.(fields.shift() ?? '');
  };
  // An agent that is killed resets its connection, which `AgentCall.alive` shows.
  socket.on('error', () => socket.destroy());
  socket.setEncoding('utf8').on('data', (chunk: string) => {
    fields.push(...(partial + chunk).split('\0'));
    partial = fields.pop() ?? '';
    handOut();
  });
  return () =>
    new Promise((resolve) => {
      readers.push(resolve);
      handOut();
    });
}

/** Reads the output of bash's `export -p`. */
function variables(exported: string): Record<string, string> {
  const declarations = exported.matchAll(/^declare -x (\w+)=\$?(["'])((?:\\.|(?!\2).)*)\2$/gms);
  return Object.fromEntries([...declarations].map(([, name, , value]) => [name, value.replace(/\\(["$`\\])/g, '$1')]));
}
