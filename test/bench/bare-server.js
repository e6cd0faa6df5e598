// The least that a Node server must do for each benchmark. It prints its port once it listens.
import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';

const [kind, count, windowMs, command, ...args] = process.argv.slice(2);
const announce = (server) => console.log(server.address().port);

const SERVERS = {
  /** Batches agents' lines to every socket: the first after a quiet spell at once, the rest once in each window. */
  async relay() {
    const { WebSocketServer } = await import('ws');
    const sockets = new WebSocketServer({ host: '127.0.0.1', port: 0 }, () => announce(sockets));
    let [batch, timer] = [[], null];
    const flush = () => {
      timer = batch.length > 0 ? setTimeout(flush, Number(windowMs)) : null;
      const frame = JSON.stringify({ result: { data: { data: batch } } });
      if (batch.length > 0) for (const socket of sockets.clients) socket.send(frame);
      batch = [];
    };
    for (let agent = 0; agent < Number(count); agent++) {
      createInterface({ input: spawn(command, args).stdout }).on('line', (line) => {
        batch.push({ type: 'activity', text: JSON.parse(line).text });
        if (timer === null) flush();
      });
    }
  },

  /** POST /start starts a child, and POST /stop signals it. */
  signal() {
    let child;
    const server = createServer((request, response) => {
      if (request.url === '/start') child = spawn(command, args);
      else child.kill();
      response.end('{}');
    }).listen(0, '127.0.0.1', () => announce(server));
  },

  /** The server's libraries, loaded and listening, with none of Countersign's code. */
  async stack() {
    const [{ default: fastify }, { initTRPC }, { fastifyTRPCPlugin }, { drizzle }] = await Promise.all([
      import('fastify'),
      import('@trpc/server'),
      import('@trpc/server/adapters/fastify'),
      import('drizzle-orm/better-sqlite3'),
    ]);
    const database = drizzle(':memory:');
    const { router, procedure } = initTRPC.create();
    const app = fastify();
    await app.register(fastifyTRPCPlugin, {
      prefix: '/trpc',
      trpcOptions: { router: router({ one: procedure.query(() => database.get('select 1')) }) },
    });
    await app.listen({ host: '127.0.0.1', port: 0 });
    announce(app.server);
  },
};

await SERVERS[kind]();
