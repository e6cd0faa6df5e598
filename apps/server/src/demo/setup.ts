import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { Refusal } from '../core/model/refusal.ts';
import type { Home } from '../home.ts';
import { EXPERT, JUDGE, JUNIOR, SCRIPTED_AGENTS, SENIOR } from './agents.ts';
import { SAMPLE_FILES } from './sample.ts';
import { scriptedCommand } from './scripted.ts';
import { STORIES } from './stories/index.ts';

const SPARE_SLOTS = 2;

export async function createSampleRepository(repo: string, env: NodeJS.ProcessEnv): Promise<void> {
  for (const [name, text] of Object.entries(SAMPLE_FILES)) {
    await mkdir(dirname(join(repo, name)), { recursive: true });
    await writeFile(join(repo, name), text);
  }
  const git = (...args: string[]): Promise<unknown> =>
    promisify(execFile)('git', args, { cwd: repo, env }).catch(({ code, message }: NodeJS.ErrnoException) => {
      throw new Refusal('invalid', code === 'ENOENT' ? 'The demo needs git. Install it, and put it on PATH.' : message);
    });
  await git('init', '--quiet', '--template=', '--initial-branch=main');
  await git('config', 'user.name', 'Countersign demo');
  await git('config', 'user.email', 'demo@example.invalid');
  await git('add', '--all');
  await git('commit', '--quiet', '--message', 'Start the invoicing library');
}

export async function writeDemoConfig(home: Home): Promise<void> {
  const agents = Object.entries(SCRIPTED_AGENTS).map(([name, { family }]) => [
    name,
    { engine: 'command', command: scriptedCommand(name), model: 'script', family },
  ]);
  const config = {
    agents: Object.fromEntries(agents),
    tiers: { standard: [JUNIOR], complex: [EXPERT, SENIOR] },
    adjudicators: [JUDGE],
    concurrency: STORIES.length + SPARE_SLOTS,
    heartbeat: '2s',
    // An operator who starts the demo is its admin, and must not be able to turn the sandbox off.
    sandbox: 'required',
  };
  await mkdir(home.root, { mode: 0o700 });
  await writeFile(home.config, stringify(config));
}
