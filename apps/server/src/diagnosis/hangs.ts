// Whether the server, the runner or the database holds everything up. Each is asked directly, as any may be frozen.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Diagnosis } from '@countersign/shared';
import { formatAgo } from '@countersign/shared/wording';
import { runningServer } from '../cli/client.ts';
import { answersInTime } from '../cli/frozen-server.ts';
import { AFTER_FREEZE, lastFreeze, SILENT_RUNNER } from '../execution/local/freezes.ts';
import { isSilent } from '../execution/local/link.ts';
import { runnerLogOf, socketsOf } from '../execution/local/runners.ts';
import type { Home } from '../home.ts';
import { tryWriteLock } from '../store/database.ts';
import { whyUnwritable } from '../store/unwritable.ts';
import { fault, warning } from './results.ts';

const PATIENCE_MS = 3000;
const LOCK_POLL_MS = 100;
const FREEZE_IS_NEWS_MS = 24 * 3_600_000;

async function checkServer(home: Home): Promise<Diagnosis[]> {
  const server = await runningServer(home);
  if (!server || server.pid === process.pid || (await answersInTime(server.url, PATIENCE_MS))) return [];
  const cure = `If it was suspended, "kill -CONT ${server.pid}" continues it. Or kill it and start another: agents work on.`;
  return [fault('server', `The server (process ${server.pid}) is not answering at ${server.url}.`, cure)];
}

async function checkRunner(home: Home): Promise<Diagnosis[]> {
  const silences = await Promise.all(socketsOf(home).map((socket) => isSilent(socket, PATIENCE_MS)));
  if (silences.includes(true)) return [fault('runner', SILENT_RUNNER.detail, SILENT_RUNNER.cure)];
  const freeze = lastFreeze(home);
  if (!freeze || Math.abs(Date.now() - Date.parse(freeze.at)) > FREEZE_IS_NEWS_MS) return [];
  const detail = `${AFTER_FREEZE[freeze.remedy]} That was ${formatAgo(freeze.at, Date.now())}.`;
  return [warning('runner', detail, `If it happens again, look for what stops it, and read ${runnerLogOf(home)}.`)];
}

/** Without a `-wal` file nobody has the database open. The server's own writes are over in moments. */
async function checkDatabase(home: Home): Promise<Diagnosis[]> {
  for (let waitedMs = 0; existsSync(`${home.database}-wal`); waitedMs += LOCK_POLL_MS) {
    try {
      tryWriteLock(home.database, { timeout: 0 });
      break;
    } catch (error) {
      const cause = whyUnwritable(error);
      if (!cause) return [fault('database', `${home.database}: ${(error as Error).message}`, 'Restore a backup.')];
      if (!cause.isBrief || waitedMs >= PATIENCE_MS) return [fault('database', cause.detail, cause.cure)];
    }
    await sleep(LOCK_POLL_MS);
  }
  return [];
}

/** Empty while all is well. */
export async function diagnoseHangs(home: Home): Promise<Diagnosis[]> {
  return (await Promise.all([checkServer(home), checkRunner(home), checkDatabase(home)])).flat();
}
