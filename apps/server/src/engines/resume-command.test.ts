import { expect, test } from 'vitest';
import { resumeCommand } from './resume-command.ts';

const agent = { name: 'opus', engine: 'claude', model: 'opus[1m]', env: { ANTHROPIC_API_KEY: 'made-up' } } as const;

test("names the CLI's folder, quotes each word, and holds no value of a key", () => {
  expect(resumeCommand(agent, 'a-1', "/Bo's home/w", { CLAUDE_CONFIG_DIR: '/my claude' })).toEqual({
    agent: 'opus',
    command: `cd '/Bo'\\''s home/w' && CLAUDE_CONFIG_DIR='/my claude' claude --resume a-1 --model 'opus[1m]' --setting-sources user`,
    variables: ['ANTHROPIC_API_KEY'],
  });
});

test('there is none for an id that could be a flag or a path, or for a program of which nothing is known', () => {
  for (const id of ['--print', '../a', 'a b']) expect(resumeCommand(agent, id, '/w', {})).toBeNull();
  expect(resumeCommand({ name: 'own', engine: 'command', command: ['own'] }, 'a-1', '/w', {})).toBeNull();
  expect(resumeCommand({ name: 'removed', engine: 'acp' }, 'a-1', '/w', {})).toBeNull();
});
