import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../../core/model/refusal.ts';
import type { Home } from '../../../home.ts';
import { readJson, writeAtomically } from '../../../workspace/files/json-file.ts';
import { isAlive, ProcessId, processTable } from '../../processes/table.ts';

const WorkerFile = z.object({ homeId: z.uuid(), process: ProcessId.nullable() });

/**
 * Reserves the home for this process, and returns the home's id. The server uses that to tell a restarted worker from a
 * second worker with the same token.
 */
export async function lockWorkerHome(home: Home): Promise<string> {
  const file = join(home.root, 'worker.json');
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  const { homeId = randomUUID(), process: last = null } = WorkerFile.safeParse(readJson(file)).data ?? {};
  if (last && (await isAlive(last))) {
    throw new Refusal(
      'conflict',
      `Another worker (process ${last.pid}) uses ${home.root}. Give this one a COUNTERSIGN_HOME of its own.`,
    );
  }
  writeAtomically(file, { homeId, process: await processTable.identify(process.pid) });
  return homeId;
}
