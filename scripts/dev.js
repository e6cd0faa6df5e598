// The development loop: the dashboard with hot reload, in front of a server that is rebuilt and restarted at each change.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createServer } from 'vite';

const root = fileURLToPath(new URL('..', import.meta.url));
const PORT = '4718';
const target = `http://127.0.0.1:${PORT}`;
const env = { COUNTERSIGN_HOME: join(root, '.dev'), ...process.env };
const node = (args, stdout) => spawn(process.execPath, args, { cwd: root, env, stdio: ['ignore', stdout, 'inherit'] });

// Only the dashboard's own origin is passed off as the server's; a foreign one is still turned away.
function asSameOrigin(outgoing, incoming) {
  if (incoming.headers.origin === `http://${incoming.headers.host}`) outgoing.setHeader('origin', target);
}
const proxy = {
  target,
  ws: true,
  changeOrigin: true,
  configure: (each) => each.on('proxyReq', asSameOrigin).on('proxyReqWs', asSameOrigin),
};
const web = await createServer({
  root: join(root, 'apps/web'),
  server: { host: '127.0.0.1', proxy: { '^/(trpc|api|session)': proxy } },
});
await web.listen();

function printSignInLink() {
  if (!process.stdout.isTTY) return;
  node(['bin/countersign.js', 'token', 'link'], 'pipe').stdout.on('data', (link) =>
    process.stdout.write(`Sign in: ${String(link).replace(`${target}/`, web.resolvedUrls.local[0])}`),
  );
}

let server;
async function restart() {
  const [code] = await once(node(['scripts/build.js', 'server'], 'inherit'), 'exit');
  if (code !== 0) return;
  if (server?.kill()) await once(server, 'exit');
  server = node(['bin/countersign.js', 'serve', '--port', PORT], 'pipe');
  server.stdout.once('data', printSignInLink).pipe(process.stdout);
}

let restarts = restart();
let pending;
for (const folder of ['apps/server/src', 'packages/shared/src']) {
  watch(join(root, folder), { recursive: true }, () => {
    clearTimeout(pending);
    pending = setTimeout(() => {
      restarts = restarts.then(restart);
    }, 100);
  });
}
process.on('exit', () => server?.kill());
