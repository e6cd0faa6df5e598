import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Run } from '@countersign/shared';
import type { AgentCall, Script } from '../support/index.ts';
import { plan, task } from '../support/plans.ts';

/** One folder for each stored format, which is never changed once it is committed. */
export const FORMATS = fileURLToPath(new URL('formats', import.meta.url));

/** A format has one home without a fleet, and in this folder a second home with one. */
export const fleetFolderOf = (format: string) => join(FORMATS, format, 'fleet');

/** Stands for the folder of the world that was frozen. */
export const PLACEHOLDER = '/FROZEN-WORLD';

/** The files of one frozen home. The format 0.1.0 has only the first three. */
export const filesIn = (folder: string) => ({
  database: join(folder, 'database.sql.gz'),
  repository: join(folder, 'repository.bundle'),
  /** What the API said of each run at the time. */
  runs: join(folder, 'runs.json'),
  /** The folders of live steps, and any other state outside the database: each file's path, and its bytes as Latin-1. */
  homeFiles: join(folder, 'home-files.json.gz'),
  /** What the GitHub stand-in knew, its repository, and the user's clone of that. */
  github: join(folder, 'github.json.gz'),
  githubRepository: join(folder, 'github.bundle'),
  githubClone: join(folder, 'clone.bundle'),
  /** What the worker tried to send while the server was down. */
  workerRequests: join(folder, 'worker-requests.json.gz'),
});

export const formatsWith = (file: (format: string) => string) =>
  readdirSync(FORMATS).filter((format) => existsSync(file(format)));

export type FrozenRun = Pick<Run, 'id' | 'title' | 'mode' | 'state' | 'reason' | 'head' | 'archived'> & {
  usd: number | null;
  calls: number;
  reviews: number;
  /** The formats of 0.1.0 lack this. */
  record?: ReturnType<typeof recordOf>;
};

/** What a run at rest must still say under every later version. */
export const recordOf = ({ batch, takenOverBy, landedAs, proof, findings, lessons }: Run) => ({
  batch,
  takenOverBy,
  landedAs,
  proof: proof && { head: proof.head, oldTests: proof.oldTests, newTests: proof.newTests },
  findings: findings.map(({ id, text, status }) => ({ id, text, status })),
  lessons: lessons.map(({ text }) => text),
});

export interface WorkerRequest {
  path: string;
  contentType: string;
  /** As Latin-1. */
  body: string;
}

/** The titles of the runs that the tests look at one by one. */
export const TITLES = {
  finishedWriter: 'result not taken: implement',
  finishedReviewer: 'result not taken: review',
  pullRequestReady: 'pull request: ready',
  pullRequestChecks: 'pull request: waiting for checks',
  pullRequestRework: 'pull request: changes requested',
  conflict: 'merge: resolve_conflict',
};

/** What the reviewer of `TITLES.finishedReviewer` found. */
export const FINDING = { text: 'Cents are dropped', severity: 'critical' };

export const BATCH = { name: 'night', limitUsd: 40 };
export const LESSON = 'Count in cents.';

const STATUS = '.countersign/STATUS.md';

/** It changes something whatever calls went before it, in this world or the frozen one. */
async function write(call: AgentCall) {
  await call.write(`${call.runId}-${call.head}.txt`, 'work\n');
  if (call.task?.startsWith('T-')) await call.write(`${call.task}.txt`, 'made\n');
  await call.sh(
    `test ! -e ${STATUS} || { sed 's/\\[ \\]/[x]/' ${STATUS} > ${STATUS}.new; mv ${STATUS}.new ${STATUS}; }`,
  );
  await call.spend({ costUsd: 0.25 });
}

/** Agents that bring any run to its end from wherever it stands. */
export const DILIGENT: Script = {
  spec: () => ({ spec: 'The pieces are made.', acceptance: [{ id: 'AC-1', text: 'Every piece exists' }] }),
  plan: () => plan(task(1)),
  write_tests: (call) => call.write(`${call.task}.test.sh`, `test -e ${call.task}.txt\n`),
  implement: write,
  fix: (call) => call.write('fixed.txt', 'fixed\n'),
  rework: write,
  adjudicate: (call) => call.ruling('cleared'),
};
