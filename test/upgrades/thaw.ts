// Gives a world the data of a frozen home.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import type { GitHubStandIn, Project } from '../support/github/index.ts';
import type { Repository } from '../support/repository.ts';
import type { World } from '../support/world.ts';
import { type FrozenRun, filesIn, PLACEHOLDER, type WorkerRequest } from './frozen.ts';

const read = (world: World, file: string) =>
  gunzipSync(readFileSync(file)).toString().replaceAll(PLACEHOLDER, world.folder);

const ALL_BRANCHES = '+refs/heads/*:refs/heads/*';

function takeBranches(repo: Repository, bundle: string) {
  repo.git('fetch', '--quiet', '--update-head-ok', bundle, ALL_BRANCHES);
  repo.git('reset', '--quiet', '--hard');
}

/** Restores the database, the branches and the files of live steps. No worktree is frozen, so each is made anew. */
export function thaw(world: World, folder: string): FrozenRun[] {
  const files = filesIn(folder);
  takeBranches(world.repo, files.repository);
  mkdirSync(world.home, { recursive: true });
  // As in any home that a server has used.
  writeFileSync(join(world.home, 'server.lock'), '');
  new Sqlite(join(world.home, 'countersign.db')).exec(`BEGIN; ${read(world, files.database)} COMMIT;`).close();
  const homeFiles: Record<string, string> = existsSync(files.homeFiles) ? JSON.parse(read(world, files.homeFiles)) : {};
  for (const [path, bytes] of Object.entries(homeFiles)) {
    mkdirSync(dirname(join(world.home, path)), { recursive: true });
    writeFileSync(join(world.home, path), bytes, 'latin1');
  }
  return JSON.parse(readFileSync(files.runs, 'utf8'));
}

/** Call it after `thaw`, so that the clone gets the folder that it had. Every check on GitHub now passes. */
export function thawGitHub(world: World, github: GitHubStandIn, folder: string): Project {
  const files = filesIn(folder);
  const project = github.newProject();
  takeBranches(project.clone, files.githubClone);
  project.clone.git('--git-dir', project.bare, 'fetch', '--quiet', files.githubRepository, ALL_BRANCHES);
  project.checks = () => [{ name: 'test', conclusion: 'success' }];
  return Object.assign(project, JSON.parse(read(world, files.github)));
}

export function titled(runs: FrozenRun[], title: string): FrozenRun {
  const run = runs.find((each) => each.title === title);
  if (!run) throw new Error(`No frozen run has the title "${title}".`);
  return run;
}

/** A client with a new token for the worker that has the frozen steps. Its old token was never stored. */
async function asBusyWorker(world: World) {
  await world.admin.trpc.tokens.revoke.mutate({ name: 'busy' });
  return world.member('busy', 'worker');
}

/** Sends what the frozen release's worker was trying to send, byte for byte. Gives the status of each reply. */
export async function replayWorkerRequests(world: World, folder: string): Promise<number[]> {
  const requests: WorkerRequest[] = JSON.parse(read(world, filesIn(folder).workerRequests));
  const worker = await asBusyWorker(world);
  const statuses = [];
  for (const { path, contentType, body } of requests) {
    const request = { method: 'POST', headers: { 'content-type': contentType }, body: Buffer.from(body, 'latin1') };
    statuses.push((await worker.fetch(path, request)).status);
  }
  return statuses;
}
