import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { latch, never, until, writeFiles } from '../support/index.ts';
import { processesOf } from '../support/processes.ts';
import { CLIS, KEY } from './clis.ts';
import { test } from './rig.ts';

const WRITE = { say: 'Writing the file.', write: { path: 'hello.txt', content: 'hello\n' } };
// What a CLI might take for a command or for a file to attach.
const BRIEF =
  'Create hello.txt.\n/help\n@@ -1 +1 @@\n+import "@scope/package"; // @README.md $HOME `id` é\nThat is all.';

describe.concurrent.each(CLIS)('%s', (cli) => {
  test.for(['auto', 'off'] as const)(
    'writes and then resumes, and every token is counted once (sandbox %s)',
    async (sandbox, { rig, expect }) => {
      rig.sandbox = sandbox;
      await rig.open(cli);
      const first = await rig.call([WRITE, { shell: 'cp hello.txt copy.txt' }, { say: 'Created hello.txt.' }], {
        brief: BRIEF,
      });
      expect(first).toMatchObject({ exit: 'completed', answer: 'Created hello.txt.', commit: { status: 'committed' } });
      expect(first.commit.changes.map(({ path }) => path)).toEqual(['copy.txt', 'hello.txt']);
      expect(first.telemetry).toMatchObject({ ...rig.model.reported, turns: 3, toolCalls: 2, filesWritten: 1 });
      expect(Math.min(first.telemetry.costUsd, first.telemetry.contextPercent)).toBeGreaterThan(0);
      const brief = cli === 'gemini' ? BRIEF.replaceAll('@', '\\@') : BRIEF;
      expect(rig.model.heard).toContain(JSON.stringify(brief).slice(1, -1));

      const second = await rig.call([{ shell: 'rm copy.txt' }, { say: 'Removed the copy.' }], {
        resume: first.conversation,
        brief: 'No copies.',
      });
      expect(second).toMatchObject({
        exit: 'completed',
        answer: 'Removed the copy.',
        conversation: { id: first.conversation.id },
      });
      expect(second.commit.changes).toEqual([{ path: 'copy.txt', status: 'deleted' }]);
      expect(second.telemetry).toMatchObject({ ...rig.model.reported, turns: 2 });
      expect(rig.model.requests[0].body).toContain('Created hello.txt.');
    },
  );

  test('says when the conversation to resume is gone', async ({ rig, expect }) => {
    await rig.open(cli);
    const result = await rig.call([{ say: 'Never said.' }], {
      resume: { id: '11111111-2222-4333-8444-555555555555', totals: {} },
    });
    expect([result.resumeFailed, rig.model.requests.length]).toEqual([true, 0]);
  });

  test.for(['auto', 'off'] as const)(
    'a stop during a shell tool leaves no process, and loses no work or spend (sandbox %s)',
    async (sandbox, { rig, expect }) => {
      rig.sandbox = sandbox;
      await rig.open(cli);
      const marker = join(rig.world.folder, 'tool');
      const shell = `node -e "require('fs').writeFileSync('begun.txt', ''); setInterval(() => {}, 1000)" ${marker}/`;
      const stopping = rig.call([WRITE, { shell }, { after: never() }]);
      await until('the tool to run', () => existsSync(join(rig.worktree, 'begun.txt')));
      // opencode reports a request only once its tools have ended.
      const reported = cli === 'acp' ? { inputTokens: 1100 } : rig.model.reported;
      await until('live usage', () => rig.live?.inputTokens === reported.inputTokens);
      expect(await processesOf(marker)).not.toEqual([]);

      await rig.executor.cancel(rig.key, 'stopped');
      const stopped = await stopping;
      expect(await processesOf(marker)).toEqual([]);
      expect(stopped).toMatchObject({
        exit: 'stopped',
        commit: { status: 'committed' },
        telemetry: reported,
      });
      expect(stopped.telemetry.costUsd).toBeGreaterThan(0);
      if (sandbox === 'off') return;

      const resumed = await rig.call([{ say: 'Back.' }], { resume: stopped.conversation });
      expect(resumed).toMatchObject({ exit: 'completed', telemetry: rig.model.reported });
    },
  );

  test(cli === 'gemini' ? 'takes no live message' : 'takes a live message', async ({ rig, expect }) => {
    await rig.open(cli);
    const shell = `node -e "fs.writeFileSync('begun', ''); setInterval(() => fs.existsSync('go') && process.exit(), 20)"`;
    const calling = rig.call([{ shell }, { say: 'Done.' }, { say: 'Done.' }]);
    await until('the tool to run', () => existsSync(join(rig.worktree, 'begun')));
    const messages = ['Prefer the standard library.', 'Keep it short.'];
    const taken = await Promise.all(messages.map((message) => rig.executor.steer(rig.key, message)));
    // Codex alone does not wait for the tool.
    if (cli !== 'codex') writeFiles(rig.worktree, { go: '' });
    const result = await calling;
    expect(result).toMatchObject({ exit: 'completed', telemetry: rig.model.reported });
    expect(result.refusedMessages).toBeUndefined();
    const heard = messages.map((message) => rig.model.heard.includes(message));
    expect([...taken, ...heard]).toEqual(Array(4).fill(cli !== 'gemini'));
  });
});

describe.concurrent('settings', () => {
  test.for(['claude', 'codex', 'pi'] as const)(
    '%s is given its effort, and a message that comes with its last reply',
    async (cli, { rig, expect }) => {
      await rig.open(cli);
      const sent = latch();
      const calling = rig.call([{ say: 'First.', after: sent.opened }, { say: 'Second.' }], {
        agent: { ...rig.agent, effort: 'low' },
      });
      await until('the first request', () => rig.model.requests.length > 0);
      await rig.executor.steer(rig.key, 'One more thing.');
      sent.open();
      // Codex drops the reply that a message overtakes, without reporting its tokens.
      const telemetry = cli === 'codex' ? {} : rig.model.reported;
      expect(await calling).toMatchObject({ exit: 'completed', answer: 'Second.', telemetry });
      expect(rig.model.requests[0].body).toMatch(/"effort":"low"|"budget_tokens":2048/);
    },
  );

  test('opencode hears a message that comes with its last reply', async ({ rig, expect }) => {
    await rig.open('acp');
    const sent = latch();
    const calling = rig.call([{ say: 'First.', after: sent.opened }, { say: 'Second.' }]);
    await until('the first request', () => rig.model.requests.length > 0, 100_000);
    await rig.executor.steer(rig.key, 'One more thing.');
    sent.open();
    expect(await calling).toMatchObject({ exit: 'completed', answer: 'Second.', telemetry: rig.model.reported });
  });

  test("codex uses CODEX_API_KEY, and changes neither the user's login nor what they trust", async ({
    rig,
    expect,
  }) => {
    await rig.open('codex');
    const read = (name: string) => readFileSync(join(rig.userHome, '.codex', name), 'utf8');
    writeFiles(rig.userHome, { '.codex/auth.json': '{"OPENAI_API_KEY":"another-made-up-key"}' });
    const before = [read('config.toml'), read('auth.json')];
    await rig.call([WRITE, { say: 'Done.' }]);
    expect(rig.model.requests[0].authorization).toBe(`Bearer ${KEY}`);
    expect([read('config.toml'), read('auth.json')]).toEqual(before);
  });

  test('codex goes on in the sandbox with a conversation that began outside it, and sees no other', async ({
    rig,
    expect,
  }) => {
    rig.sandbox = 'off';
    await rig.open('codex');
    await rig.call([{ say: 'About the walrus.' }]);
    const { conversation } = await rig.call([{ say: 'Begun outside.' }]);
    rig.sandbox = 'auto';
    const shell = "echo found=$(grep -rsla 'the walru[s]' ~ | wc -l)";
    const inside = await rig.call([{ shell }, { say: 'Went on inside.' }], { resume: conversation });
    expect(rig.model.heard).toMatch(/Begun outside.*found=0/s);
    rig.sandbox = 'off';
    await rig.call([{ say: 'Done.' }], { resume: inside.conversation });
    expect(rig.model.heard).toMatch(/Begun outside.*Went on inside/s);
  });

  test("pi reaches an OpenAI-compatible endpoint, at the agent's price", async ({ rig, expect }) => {
    await rig.open('pi');
    const local = {
      baseUrl: `${rig.model.url}/v1`,
      api: 'openai-completions',
      apiKey: 'none',
      models: [{ id: 'homegrown', contextWindow: 100_000 }],
    };
    writeFiles(rig.userHome, { '.pi/agent/models.json': JSON.stringify({ providers: { local } }) });
    const agent = { ...rig.agent, model: 'local/homegrown', price: { input: 1, output: 10 } };
    expect(await rig.call([WRITE, { say: 'Done.' }], { agent })).toMatchObject({
      exit: 'completed',
      commit: { status: 'committed' },
      telemetry: { ...rig.model.reported, model: 'homegrown', costUsd: 0.0039, contextPercent: 2.2 },
    });
  });
});

test.concurrent.for(['auto', 'off'] as const)(
  'claude edits the files that it protects, but only in the worktree and within the rules of its user (sandbox %s)',
  async (sandbox, { rig, expect }) => {
    rig.sandbox = sandbox;
    await rig.open('claude');
    writeFiles(rig.userHome, {
      '.claude/settings.json': JSON.stringify({ permissions: { ask: ['Edit(ask-me.txt)'] } }),
    });
    const inside = ['.husky/pre-push', '.npmrc', '.vscode/settings.json'];
    const outside = rig.world.scratch('.npmrc');
    const writes = [...inside, outside, 'ask-me.txt'].map((path) => ({ write: { path, content: '\n' } }));
    const result = await rig.call([...writes, { say: 'Done.' }]);
    expect(result.commit.changes.map(({ path }) => path)).toEqual(inside);
    expect(existsSync(outside)).toBe(false);
    expect(rig.transcript.filter((line) => line.includes('was refused'))).toHaveLength(2);
    expect(JSON.parse(rig.model.requests[0].body).tools.map(({ name }) => name)).not.toContain('AskUserQuestion');
  },
);
