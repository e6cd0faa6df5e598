import { mkdir, mkdtemp, realpath, rm, symlink } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { Home } from '../home.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';
import { type Server, startServer } from '../server.ts';
import { mergeTogether, OPERATOR, waiveAtCeiling } from './operator.ts';
import { scriptedWorkIn } from './scripted.ts';
import { createSampleRepository, writeDemoConfig } from './setup.ts';
import { STORIES } from './stories/index.ts';
import { MERGED_TOGETHER } from './stories/landing.ts';

const BATCH = { name: 'last-night', usd: 60 };

export interface Demo extends Pick<Server, 'url' | 'signInUrl' | 'closed'> {
  home: string;
  repo: string;
  /** Ends the server and its agents, and removes everything that the demo made. */
  stop(): Promise<void>;
}

/** Leaves out the user's own git settings, as commit signing or a global hook would hold up every commit. */
function demoEnvironment(env: NodeJS.ProcessEnv, folder: string, home: Home): NodeJS.ProcessEnv {
  const inherited = Object.entries(env).filter(([name]) => !/^(GIT|XDG)_/.test(name));
  return {
    ...Object.fromEntries(inherited),
    PATH: [join(folder, 'bin'), env.PATH].filter(Boolean).join(delimiter),
    HOME: folder,
    GIT_CONFIG_SYSTEM: devNull,
    COUNTERSIGN_HOME: home.root,
  };
}

async function submitStories(plane: ControlPlane, repo: string): Promise<void> {
  plane.limitBatch(BATCH.name, BATCH.usd, OPERATOR);
  const toMerge: string[] = [];
  for (const story of STORIES) {
    const { id } = await plane.submit({ ...story.request, repo, batch: BATCH.name }, OPERATOR);
    if (MERGED_TOGETHER.includes(story)) toMerge.push(id);
    if (story.waiver) void waiveAtCeiling(plane, id, story.waiver);
  }
  void mergeTogether(plane, toMerge);
}

/** An ordinary server in a temporary home, with the stories submitted to it as ordinary requests. */
export async function startDemo(outer: NodeJS.ProcessEnv, port: number): Promise<Demo> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'countersign-demo-')));
  const home = new Home(join(folder, 'home'));
  const repo = join(folder, 'sample-invoices');
  const env = demoEnvironment(outer, folder, home);
  let server: Server | undefined;
  const stop = async (): Promise<void> => {
    await server?.close({ endSteps: true });
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    // The sample's checks get this Node, and every other program is found as the user's server would find it.
    await mkdir(join(folder, 'bin'));
    await symlink(process.execPath, join(folder, 'bin/node'));
    await createSampleRepository(repo, env);
    await writeDemoConfig(home);
    server = await startServer({ home, env, port, isScripted: scriptedWorkIn(repo) });
    await submitStories(server.plane, repo);
    return { url: server.url, signInUrl: server.signInUrl, closed: server.closed, home: home.root, repo, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
