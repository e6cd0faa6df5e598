import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DEFAULT_RUN_SETTINGS, SubmitRequest } from '@countersign/shared';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { Refusal } from '../core/model/refusal.ts';
import { KNOWN_CLIS } from '../engines/registry.ts';
import { Home } from '../home.ts';
import { describeSettings } from './describe.ts';
import { parseConfig, parseRepositoryFile, readSettingsText } from './files.ts';
import { configurationFor, loadConfig } from './load.ts';
import { explainIssues } from './problems.ts';
import { starterFile } from './starter-file.ts';

const scratch = mkdtempSync(join(tmpdir(), 'settings-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function folder(files: Record<string, string | Buffer>) {
  const root = mkdtempSync(join(scratch, 'f'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content, { mode: 0o755 });
  }
  return root;
}

const homeWith = (text: string | Buffer) => new Home(folder({ 'config.yaml': text }));
const load = (text: string | Buffer) => loadConfig(homeWith(text), { PATH: '' });
const parse = (text: string) => parseConfig('/etc/cs/config.yaml', text, [], { HOME: '/home/u' }).config;

test('a number in quotes is a number where one is expected, and text elsewhere', () => {
  expect(parse('dailyUsd: "2.5"\nreview: { rounds: "4" }\nenv: { PORT: "80" }')).toEqual(
    parse('dailyUsd: 2.5\nreview: { rounds: 4 }\nenv: { PORT: "80" }'),
  );
});

test('an allow-list whose entries are commented out does not open the network', () => {
  expect(parse('network:\n  allow:\n    # - a.test').machine.network).toMatchObject({ allow: [] });
  expect(() => parse('network:\n  # allow: [a.test]')).toThrow('"network" is empty');
  expect(parse('env:\n  network:').machine.network).toBeUndefined();
});

describe('a fault is named with its file and line', () => {
  const doubling = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join('\n');
  test.each([
    ['tier: standard\nreveiw:\n  rounds: 2', ':2: unknown key "reveiw". Did you mean "review"?'],
    ['review:\n  rounds: 2\n  qourum: 2', ':3: unknown key "review.qourum". Did you mean "quorum"?'],
    ['fix_attempts: 2', 'Did you mean "fixAttempts"?'],
    ['review:\nrounds: 2', ':2: unknown key "rounds". Did you mean "review.rounds"?'],
    [
      '\nreview:\n  policy: diff-only',
      ':3: review.policy: expected one of full, spec_only, diff_only, off, not "diff-only". Did you mean "diff_only"?',
    ],
    ['budget:\n  time: 90', ':2: budget.time: expected a duration such as 90s, 20m or 1h30m, not 90.'],
    [
      'verify:\n  - npm test\n  - echo a: b',
      ':3: verify[1]: expected text, not a set of keys. If it is text, put it in quotes.',
    ],
    ['agents:\n  a:\n    model: m', ':2: agents.a.engine: expected one of'],
    ['agents:\n  a: { engine: claude, modle: m }', 'Did you mean "model"?'],
    ['agents:\n  a: { engine: command }', ':2: agents.a.command: name the executable'],
    ['agents:\n  a: { engine: command, command: node a.js }', 'Give arguments as a list'],
    [
      'agents:\n  opus: { engine: claude }\ntiers:\n  complex:\n    - opsu',
      ':5: tiers.complex: there is no agent "opsu". Did you mean "opus"?',
    ],
    ['agents:\n  a: { engine: pi }\nadjudicators: [a, a]', ':3: adjudicators: "a" is listed twice.'],
    ['tiers: { standard: [] }', 'name at least one agent'],
    ['tier: complex\ntier: standard', ':2: not valid YAML'],
    ['tier: complex\nTier: standard', ':2: unknown key "Tier"'],
    ['review:\n\trounds: 2', ':2: not valid YAML'],
    ['tier: complex\n---\ntier: standard', ':2: a second document'],
    ['protect:\n  - *.lock', ':2: YAML reads *.lock as an alias. Put it in quotes.'],
    ['env: &a { A: *a }', 'contains itself'],
    ['```yaml\ntier: complex\n```', ':1: remove the code fence'],
    ['dailyUsd: "1,000"', 'expected a number'],
    ['- one', ':1: expected a set of keys'],
    [`k0: &k0 [x]\n${doubling}`, 'alias count'],
    [`env: ${'['.repeat(40)}${']'.repeat(40)}`, 'levels deep'],
    [`env: ${'['.repeat(5000)}`, 'YAML'],
  ])('case %#', (text, message) => {
    expect(() => parse(text)).toThrow(message);
    expect(() => parse(text)).toThrow('/etc/cs/config.yaml');
  });

  test('a machine key in a repository', () => {
    expect(() => parseRepositoryFile('countersign.yaml', 'verify: make\nagents: { a: { engine: pi } }')).toThrow(
      'countersign.yaml:2: "agents" is a machine setting',
    );
  });

  test('a file that is too large, not UTF-8 or misnamed', async () => {
    await expect(load(`# ${'x'.repeat(300_000)}`)).rejects.toThrow('limit of 256 KiB');
    await expect(load(Buffer.from('\ufefftier: complex', 'utf16le'))).rejects.toThrow('Save it as UTF-8');
    await expect(loadConfig(new Home(folder({ 'config.yml': '' })), {})).rejects.toThrow('Rename it');
    const both = folder({ 'config.yml': 'dailyUsd: 5', 'config.yaml': '' });
    await expect(loadConfig(new Home(both), {})).rejects.toThrow('config.yml would not be read');
    expect(await readSettingsText(`${both}/config.yml`)).toBe('dailyUsd: 5');
  });

  test('any text gives settings or a refusal', () => {
    const pieces = fc.constantFrom(
      ...'review rounds agents env verify __proto__ : - [ ] { } & * ! | " # ? << null 1'.split(' '),
      ' ',
      ': ',
      '\n',
      '\n  ',
    );
    const readsOrRefuses = (parts: string[]) => {
      try {
        expect(parse(parts.join('')).machine.concurrency).toBe(4);
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
    };
    fc.assert(fc.property(fc.array(pieces, { maxLength: 20, size: 'max' }), readsOrRefuses), { seed: 1, numRuns: 500 });
  });

  test('a request is explained in the same words', () => {
    const { error } = SubmitRequest.safeParse({ task: 'a', settings: { budget: { uds: 1 } } });
    expect(error && explainIssues(error, SubmitRequest)).toBe(
      'repo: missing; expected text.\nunknown key "settings.budget.uds". Did you mean "usd"?',
    );
  });
});

describe('a file reads the same', () => {
  const clean = 'verify:\n  - make a\n  - make b\nreview:\n  policy: off\ninstructions:\n  writer: |\n    • Be brief\n';
  test.each([
    ['with a byte-order mark', `\ufeff${clean}`],
    ['with CRLF', clean.replaceAll('\n', '\r\n')],
    ['with other dashes', clean.replaceAll('- ', '– ')],
    ['with other bullets', clean.replaceAll('- ', '* ')],
    ['with no-break spaces', clean.replaceAll('make ', 'make\u00a0').replace(': off', ':\u00a0off')],
    ['in another case', clean.replace('review', 'Review').replace('policy: off', 'POLICY: Off')],
    ['with an empty section', `${clean}budget:\n  # usd: 3\n`],
  ])('%s', async (_, text) => {
    expect((await load(text)).layer).toEqual({
      verify: ['make a', 'make b'],
      review: { policy: 'off' },
      instructions: { writer: '• Be brief\n' },
    });
  });
});

describe('agents', () => {
  const derived = async (...clis: string[]) => {
    const PATH = folder(Object.fromEntries(clis.map((cli) => [cli, ''])));
    return (await loadConfig(new Home(folder({})), { PATH })).machine;
  };

  test.each(KNOWN_CLIS.map(({ executable }) => executable))('%s alone fills both tiers', async (cli) => {
    const { agents, tiers, adjudicators } = await derived(cli);
    expect([tiers.standard.length, tiers.complex.length]).toEqual([1, 1]);
    expect(adjudicators).toBeNull();
    expect(Object.values(agents).map(({ model }) => model)).toEqual(
      cli === 'claude' ? ['sonnet', 'opus'] : [undefined, undefined],
    );
  });

  test('several CLIs share the tiers, and none leaves them empty', async () => {
    expect((await derived('codex', 'claude')).tiers).toEqual({
      standard: ['sonnet', 'codex'],
      complex: ['opus', 'codex-high'],
    });
    expect((await derived()).agents).toEqual({});
  });

  test.each([
    ['', { standard: ['a'], complex: ['b', 'c'] }],
    ['tiers: { standard: b }', { standard: ['b'], complex: ['a', 'c'] }],
    ['tiers: { complex: a }\nadjudicators: c', { standard: ['b'], complex: ['a'] }],
  ])('tiers are filled in around %j', (text, tiers) => {
    expect(parse(`agents: { a: &pi { engine: pi }, b: *pi, c: *pi }\n${text}`).machine.tiers).toEqual(tiers);
  });

  test('agents of one CLI share an account only if they share its login', () => {
    const { agents } = parse(`agents:
      sonnet: { engine: claude, env: { CLAUDE_CODE_MAX_OUTPUT_TOKENS: 9000 } }
      glm: { engine: claude, env: { ANTHROPIC_BASE_URL: "https://gateway.test", ANTHROPIC_AUTH_TOKEN: one } }
      air: { engine: claude, env: { ANTHROPIC_AUTH_TOKEN: one, ANTHROPIC_BASE_URL: "https://gateway.test" } }
      work: { engine: codex, env: { CODEX_HOME: /work } }
      oss: { engine: codex, model: openai/gpt-oss }
      gpt: { engine: acp, command: [opencode, acp], model: openai/gpt-5 }
      named: { engine: pi, model: local/coder, account: mine }`).machine;
    expect(Object.values(agents).map(({ account }) => account)).toEqual([
      'claude',
      'claude:glm',
      'claude:glm',
      'codex:work',
      'codex',
      'opencode:openai',
      'mine',
    ]);
  });

  test('family, account and paths get their defaults', () => {
    const { agents } = parse(`agents:
      a: { engine: pi, model: openai/qwen3-coder, command: ~/bin/pi }
      b: { engine: codex }
      c: { engine: command, command: [./agent, ./argument] }`).machine;
    expect(agents).toMatchObject({
      a: { family: 'alibaba', account: 'pi:openai', command: ['/home/u/bin/pi'] },
      b: { family: 'openai', account: 'codex' },
      c: { family: 'c', account: 'c', command: ['/etc/cs/agent', './argument'] },
    });
  });
});

describe('layers', () => {
  const home = homeWith(`review: { rounds: 5, quorum: 2 }
env: { KEY: secret-1 }
agents: { a: { engine: pi, env: { KEY: secret-2 } } }
notify: [{ url: "https://hooks.invalid/secret-3" }]`);
  const repo = folder({ 'countersign.yaml': 'review: { rounds: 4 }', 'Cargo.toml': '' });

  test("merge key by key, and the request's checks are not the repository's", async () => {
    const request = { verify: ['goal'], review: { policy: 'off' as const } };
    const { settings, repositoryChecks } = await configurationFor(await loadConfig(home, {}), repo, [request]);
    expect(settings).toMatchObject({
      verify: ['goal'],
      review: { rounds: 4, quorum: 2, policy: 'off', escalate: true },
    });
    expect(repositoryChecks).toEqual(['cargo test']);
  });

  test('are described by source, without secrets', async () => {
    const view = await describeSettings(home, {}, repo);
    expect(Object.fromEntries(view.entries.map(({ key, source }) => [key, source]))).toMatchObject({
      'review.rounds': 'repository',
      'review.quorum': 'config',
      'review.policy': 'default',
      'agents.a.engine': 'config',
      verify: 'detected',
    });
    expect(JSON.stringify(view)).not.toContain('secret-');
  });

  test('follow an edit of the file at once', async () => {
    const edited = homeWith('concurrency: 1');
    expect((await loadConfig(edited, {})).machine.concurrency).toBe(1);
    writeFileSync(edited.config, 'concurrency: 2');
    expect((await loadConfig(edited, {})).machine.concurrency).toBe(2);
  });
});

test('the starter file sets what was detected or is recommended, and shows the true defaults', () => {
  const merge = { strategy: 'squash', deleteBranch: true };
  expect(parseRepositoryFile('f', starterFile({ verify: ['a: b'] }))).toEqual({ verify: ['a: b'], merge });
  expect(parseRepositoryFile('f', starterFile({}).replace(/# (?=\w+: )/g, ''))).toEqual({
    ...DEFAULT_RUN_SETTINGS,
    merge: { ...DEFAULT_RUN_SETTINGS.merge, ...merge },
  });
});
