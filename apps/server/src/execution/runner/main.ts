// The runner process: `node runner.js <home> <socket> <build>`. The local executor starts it, detached.
import { Home } from '../../home.ts';
import { serveRunner } from './service.ts';

const [root, socket, build] = process.argv.slice(2);
if (!root || !socket || !build) {
  console.error('This program is started by "countersign serve".');
  process.exit(2);
}

// A failed write must not end the runner: its log may be on a full disk, and the server that reads "ready" may have
// died.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const runner = await serveRunner(new Home(root), socket, build);
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => runner.interrupt());
process.stdout.write('ready\n');
await runner.done;
process.exit(0);
