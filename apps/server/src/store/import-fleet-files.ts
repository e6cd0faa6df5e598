// Migrates what release 0.1.0 kept of its fleet in files. Nothing else reads that form.
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import type { Home } from '../home.ts';
import { readJson } from '../workspace/files/json-file.ts';
import type { CollectedStep, FleetStore, RunLocation } from './fleet-store.ts';

const SyncWork = z.object({ kind: z.literal('sync'), commit: z.string(), message: z.string() });

/** `fleet/workers.json` */
const WorkersFile = z.array(
  z.object({
    name: z.string(),
    homeId: z.string(),
    instance: z.string(),
    version: z.string(),
    host: z.string(),
    slots: z.int(),
    agents: z.array(z.string()),
    leaving: z.boolean(),
    draining: z.boolean(),
    lastSeenAt: z.string(),
  }),
);

/** `fleet/runs/<run>.json` */
const RunFile = z
  .object({
    worker: z.string(),
    tenure: z.string(),
    lost: z.boolean(),
    unsettled: z.boolean(),
    merging: SyncWork.nullable(),
  })
  .transform(
    ({ tenure, lost, unsettled, ...same }): Omit<RunLocation, 'runId'> => ({
      ...same,
      id: tenure,
      lostStep: lost,
      hasUncommittedWork: unsettled,
    }),
  );

/** `steps/<run>/<step>/receipt.json` */
const ReceiptFile = z
  .object({
    ticket: z.object({ runId: z.string(), stepId: z.string(), id: z.string() }),
    worker: z.string(),
    instance: z.string(),
    tenure: z.string(),
    repo: z.string(),
    branch: z.string(),
    base: z.string(),
    copy: z.array(z.string()),
    commits: z.array(z.string()),
    tip: z.string().nullable(),
    from: z.string().nullable(),
    isCall: z.boolean(),
    sync: SyncWork.nullable(),
    preamble: z.int(),
  })
  .transform(
    ({ ticket: { id, ...key }, tenure, from, isCall, preamble, ...same }): CollectedStep => ({
      ...same,
      ...key,
      ticketId: id,
      locationId: tenure,
      headBefore: from,
      isAgentCall: isCall,
      noticeCount: preamble,
    }),
  );

const pathsIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];

/**
 * Copies the files into the store, then moves `fleet/` to `backups/`, where it is not read again. If a crash comes
 * between the two, the next start writes the same rows.
 */
export function importFleetFiles(
  home: Home,
  store: FleetStore,
  log: { warn(fields: object, message: string): void },
): void {
  const folder = join(home.root, 'fleet');
  if (!existsSync(folder)) return;

  // A power cut can tear a file. The old release took such a file as missing, too.
  function read<T>(file: string, schema: z.ZodType<T>): T | undefined {
    if (!existsSync(file)) return undefined;
    const { data } = schema.safeParse(readJson(file));
    if (!data) log.warn({ file }, 'A file of the fleet is damaged, and was not imported');
    return data;
  }

  store.transaction(() => {
    for (const worker of read(join(folder, 'workers.json'), WorkersFile) ?? []) store.saveWorker(worker);
    for (const file of pathsIn(join(folder, 'runs')).filter((path) => path.endsWith('.json'))) {
      const runId = basename(file, '.json');
      const location = read(file, RunFile);
      if (location) store.saveLocation({ ...location, runId });
      for (const stepFolder of pathsIn(home.steps(runId))) {
        const isLive = readJson(join(stepFolder, 'result.json')) === null;
        const step = isLive && read(join(stepFolder, 'receipt.json'), ReceiptFile);
        if (step) store.saveStep(step);
      }
    }
  });

  const backups = join(home.root, 'backups');
  mkdirSync(backups, { recursive: true });
  renameSync(folder, join(backups, `fleet-${new Date().toISOString().replaceAll(':', '-')}`));
}
