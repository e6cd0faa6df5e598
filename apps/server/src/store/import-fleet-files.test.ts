import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Home } from '../home.ts';
import { openDatabase } from './database.ts';
import { FleetStore } from './fleet-store.ts';
import { importFleetFiles } from './import-fleet-files.ts';

// test/upgrades imports files that the release really wrote. These are the cases that those lack.
const merging = { kind: 'sync', commit: 'theirs', message: 'Merge main' };
const same = { worker: 'ada', instance: 'i', repo: '/r', branch: 'b', base: 'base', copy: ['.env'], commits: ['tip'] };
const receipt = (stepId: string) => ({
  ...same,
  ticket: { runId: 'run', stepId, id: 'ticket' },
  ...{ tenure: 'first', tip: 'tip', from: 'head', isCall: false, sync: merging, preamble: 2 },
});
const FILES = {
  'fleet/runs/run.json': { worker: 'ada', tenure: 'first', lost: true, unsettled: true, merging },
  'fleet/runs/torn.json': '',
  'steps/run/work.1/receipt.json': receipt('work.1'),
  'steps/run/work.1/result.json': { kind: 'undo', durationMs: 1, head: 'head' },
  'steps/run/work.2+sync.1/receipt.json': receipt('work.2/sync.1'),
};

test('live steps and locations are imported once, and a torn file is named', () => {
  const home = new Home(mkdtempSync(join(tmpdir(), 'fleet-files-')));
  const database = openDatabase(home);
  onTestFinished(() => {
    database.close();
    rmSync(home.root, { recursive: true });
  });
  for (const [path, value] of Object.entries(FILES)) {
    mkdirSync(dirname(join(home.root, path)), { recursive: true });
    writeFileSync(join(home.root, path), value === '' ? '' : JSON.stringify(value));
  }
  const store = new FleetStore(database);
  const warnings: object[] = [];
  const log = { warn: (fields: object) => warnings.push(fields) };

  importFleetFiles(home, store, log);
  expect(store.locations()).toEqual([
    { runId: 'run', id: 'first', worker: 'ada', lostStep: true, hasUncommittedWork: true, merging },
  ]);
  const live = { runId: 'run', stepId: 'work.2/sync.1' };
  expect(store.step(live)).toEqual({
    ...{ ...same, ...live, ticketId: 'ticket', locationId: 'first', tip: 'tip' },
    ...{ headBefore: 'head', isAgentCall: false, sync: merging, noticeCount: 2 },
  });
  expect(store.step({ runId: 'run', stepId: 'work.1' })).toBeNull();
  expect(warnings).toEqual([{ file: join(home.root, 'fleet/runs/torn.json') }]);
  expect(readdirSync(join(home.root, 'backups'))).toEqual([expect.stringMatching(/^fleet-/)]);

  store.removeRun('run');
  importFleetFiles(home, store, log);
  expect([store.locations(), store.step(live)]).toEqual([[], null]);
});
