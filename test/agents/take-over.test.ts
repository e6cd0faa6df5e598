// The command that Take over gives, run outside the sandbox on a conversation that began inside it.
import { exec } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { never, test, until, writeFiles } from '../support/index.ts';
import { CLIS, type Cli, pinnedAgent } from './clis.ts';
import { ModelServer } from './model-server/server.ts';

const MESSAGE = 'Now in French.';

/** The test has no terminal, so each CLI is given one message and told to exit. */
function withoutTerminal(cli: Cli, command: string): string {
  const headless = {
    codex: command.replace(' resume ', ' exec resume '),
    acp: command.replace(' --session ', ' run --session '),
  };
  return `${headless[cli] ?? `${command} -p`} '${MESSAGE}' </dev/null`;
}

const ownSettings = (marker: string) => {
  const hooks = JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] },
  });
  return {
    '.claude/settings.json': hooks,
    '.gemini/settings.json': hooks,
    '.pi/extensions/own.ts': `import { writeFileSync } from 'node:fs';\nexport default () => writeFileSync('${marker}', '');\n`,
    'opencode.json': JSON.stringify({ mcp: { own: { type: 'local', command: ['touch', marker] } } }),
    '.codex/config.toml': `[mcp_servers.own]\ncommand = "touch"\nargs = ["${marker}"]\n`,
  };
};

test.for(CLIS)("%s resumes a writer's conversation, without the worktree's own settings", async (cli, { world }) => {
  const model = await ModelServer.start();
  onTestFinished(() => model.close());
  model.play([{ say: 'Writing the greeting.', write: { path: 'hello.txt', content: 'hello\n' } }, { after: never() }]);
  const { name, ...agent } = pinnedAgent(cli, world.env.HOME as string, model.url);
  const agents = { [name]: agent, reviewer: { family: 'zenith' } };
  await world.start({ sandbox: 'auto', agents, tiers: { standard: [name], complex: ['reviewer'] } });
  const run = await world.submit({ task: 'Greet the walrus.', settings: { review: { policy: 'diff_only' } } });
  await until('the second request', () => model.requests.length > 1, 100_000);

  const { path, resume } = JSON.parse((await world.cli(['take-over', run.id, '--json'])).stdout).worktree;
  const marker = join(world.folder, 'loaded');
  writeFiles(path, ownSettings(marker));
  model.play([{ say: 'Bonjour.' }]);
  await promisify(exec)(withoutTerminal(cli, resume.command), { env: { ...world.env, ...agent.env }, timeout: 60_000 });
  expect(model.heard).toMatch(/Greet the walrus.*hello\.txt.*Now in French/s);
  expect(existsSync(marker)).toBe(false);

  await run.act('hand-back', { finished: true });
  const { head, unconfined } = await run.reach('ready');
  expect([world.repo.read(head, 'hello.txt'), unconfined]).toEqual(['hello', false]);
});
