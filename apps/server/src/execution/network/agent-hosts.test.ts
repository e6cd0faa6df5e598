import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgentSettings } from '@countersign/shared';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../../../../test/support/repository.ts';
import { hostsOfAgent } from './agent-hosts.ts';

function hostsOf(agent: AgentSettings, inherited: Record<string, string> = {}, files: Record<string, string> = {}) {
  const HOME = mkdtempSync(join(tmpdir(), 'hosts-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  writeFiles(HOME, files);
  return hostsOfAgent(agent, { HOME, ...inherited, ...agent.env });
}

test('an agent reaches its own vendor, and no other', () => {
  const vendors = ['api.anthropic.com:443', 'api.openai.com:443', 'generativelanguage.googleapis.com:443'];
  const among = (hosts: string[]) => vendors.filter((vendor) => hosts.includes(vendor));
  for (const [index, engine] of (['claude', 'codex', 'gemini'] as const).entries())
    expect(among(hostsOf({ engine }))).toEqual([vendors[index]]);
  const keys = { ANTHROPIC_API_KEY: 'made-up', GEMINI_API_KEY: 'made-up' };
  expect(among(hostsOf({ engine: 'pi', model: 'openai/gpt-5.5' }, keys))).toEqual([vendors[1]]);
  expect(among(hostsOf({ engine: 'pi' }, keys))).toEqual([vendors[0], vendors[2]]);
});

test("it reaches the base URL in its variables or its CLI's settings, and its own hosts", () => {
  const inherited = { ANTHROPIC_BASE_URL: 'https://gateway.test/v1', APP_BASE_URL: 'https://app.test' };
  expect(hostsOf({ engine: 'claude' }, inherited).filter((host) => host.includes('.test'))).toEqual([
    'gateway.test:443',
  ]);
  const own = { engine: 'command', env: { LLM_BASE_URL: 'http://localhost:11434' }, hosts: ['*.docs.test'] } as const;
  expect(hostsOf({ ...own, hosts: [...own.hosts] }, inherited)).toEqual(['localhost:11434', '*.docs.test']);

  const files = {
    '.claude/settings.json': '{ "env": { "CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1" } }',
    '.codex/config.toml': '[model_providers.own]\nbase_url = "http://own.test/v1"\n# base_url = "http://old.test"',
  };
  expect(hostsOf({ engine: 'claude' }, {}, files)).toContain('bedrock-runtime.eu-west-1.amazonaws.com:443');
  expect(hostsOf({ engine: 'codex' }, {}, files).filter((host) => host.includes('.test'))).toEqual(['own.test:80']);
});
