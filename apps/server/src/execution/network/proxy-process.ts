import { type ChildProcess, fork } from 'node:child_process';
import type { Socket } from 'node:net';
import { builtProgram } from '../built-programs.ts';
import type { ProxyRules } from './proxy/routes.ts';

/** A proxy under one set of rules. Most checks connect to nothing, so it starts with its first connection. */
export class ProxyProcess {
  private child: ChildProcess | undefined;

  constructor(
    private readonly rules: ProxyRules,
    private readonly env: NodeJS.ProcessEnv,
    private readonly listener: { refused(entry: string): void; failed(why: string): void },
  ) {}

  serve(socket: Socket): void {
    this.child ??= this.start();
    if (this.child.connected) this.child.send('connection', socket, (error) => error && socket.destroy());
    else socket.destroy();
  }

  end(): void {
    const { child } = this;
    this.child = undefined;
    child?.kill('SIGKILL');
  }

  private start(): ChildProcess {
    // An upstream proxy may have a private certificate. Its address may hold a login, and so is no variable here.
    const env = { NODE_EXTRA_CA_CERTS: this.env.NODE_EXTRA_CA_CERTS };
    const child = fork(builtProgram('proxy'), { cwd: '/', env, execArgv: [], stdio: ['ignore', 'ignore', 2, 'ipc'] });
    const lost = (why: string): void => {
      if (this.child !== child) return;
      this.end();
      this.listener.failed(why);
    };
    child.on('error', ({ message }) => lost(message));
    child.on('exit', (code, signal) => lost(`it ended with ${signal ?? code}`));
    child.on('message', (entry) => this.listener.refused(String(entry)));
    if (child.connected) child.send(this.rules);
    return child;
  }
}
