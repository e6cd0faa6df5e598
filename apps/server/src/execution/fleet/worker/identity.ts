import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../../core/model/refusal.ts';
import type { Home } from '../../../home.ts';
import { isAlive, ProcessId, processTable } from '../../processes/table.ts';
import { readJson, writeAtomically } from '../../step-files.ts';

const Note = z.object({ homeId: z.uuid(), process: ProcessId.nullable() });

/** Takes a home for this process. Its id tells the control plane a restarted worker from a second one with its token. */
export async function occupy(home: Home): Promise<string> {
  const file = join(home.root, 'worker.json');
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  const { homeId = randomUUID(), process: last = null } = Note.safeParse(readJson(file)).data ?? {};
  if (last && (await isAlive(last))) {
    throw new Refusal(
      'conflict',
      `Another worker (process ${last.pid}) uses ${home.root}. Give this one a COUNTERSIGN_HOME of its own.`,
    );
  }
  writeAtomically(file, { homeId, process: await processTable.identify(process.pid) });
  return homeId;
}
