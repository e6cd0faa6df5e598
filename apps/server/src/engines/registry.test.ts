import { expect, test } from 'vitest';
import { cliCommandOf, cliOf, commandOf, engineOf, KNOWN_CLIS } from './registry.ts';

test('no two CLIs give a default agent the same name', () => {
  const names = KNOWN_CLIS.flatMap(({ defaultAgents }) => Object.keys(defaultAgents));
  expect(names).toEqual([...new Set(names)]);
});

test.each(KNOWN_CLIS)('the default agents of $label run that CLI', ({ engine, executable, label, defaultAgents }) => {
  for (const settings of Object.values(defaultAgents)) {
    expect(commandOf({ engine, ...settings })[0]).toBe(executable);
    expect(cliOf({ engine, ...settings })?.label).toBe(label);
  }
});

test("a wrapper counts as its engine's CLI, and a program of the command engine as none", () => {
  expect(cliOf({ engine: 'codex', command: ['/opt/wrapper'] })?.label).toBe('Codex');
  expect(cliOf({ engine: 'command', command: ['codex'] })).toBeNull();
});

test.each([
  ['/opt/bin/opencode acp --port 0', '/opt/bin/opencode'],
  ['npx -y opencode-ai@latest acp', 'npx -y opencode-ai@latest'],
])('%s is opencode', (line, cliCommand) => {
  const agent = { engine: 'acp', command: line.split(' ') } as const;
  expect([cliOf(agent)?.label, cliCommandOf(agent).join(' ')]).toEqual(['opencode', cliCommand]);
});

test("another program of the acp engine gets neither opencode's files nor any vendor's key", () => {
  const { cli, files, ownsVariable } = engineOf({ engine: 'acp', command: ['qwen', '--acp', '--name', 'opencode'] });
  expect([cli, files, ownsVariable('OPENAI_API_KEY')]).toEqual([null, null, false]);
});
