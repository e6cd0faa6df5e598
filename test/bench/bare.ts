import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const SCRIPT = fileURLToPath(new URL('bare-server.js', import.meta.url));

/** Runs `use` with one of the baselines in bare-server.js, and ends it with all its children. */
export async function withBareServer<T>(
  args: (string | number)[],
  use: (server: { port: number; pid: number }) => Promise<T>,
) {
  const child = spawn(process.execPath, [SCRIPT, ...args.map(String)], {
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    const [port] = await once(child.stdout, 'data');
    return await use({ port: Number(port), pid: child.pid });
  } finally {
    process.kill(-child.pid, 'SIGKILL');
  }
}
