import { join } from 'node:path';
import { expect } from 'vitest';
import { fields, test, writeFiles } from '../support/index.ts';
import { SANDBOX_WORKS } from '../support/sandbox.ts';

test.for([
  [['lsit'], 2, 'Did you mean list?'],
  [['run'], 2, 'Give the task'],
  [['clear', 'abc', '--reason', 'Fine'], 2, '--head'],
  [['extend', 'abc', '--time', '5'], 2, 'expected a duration'],
  [['run', 'Work.', '--set', 'reveiw.rounds=2'], 1, 'Did you mean "review"?'],
  [['run', '--file', 'missing.md'], 1, 'no file or folder missing.md'],
  [['list'], 1, 'Start one with "countersign serve"'],
] as const)('%j fails with one clear message', async ([args, exitCode, message], { world }) => {
  const { code, stdout, stderr } = await world.cli([...args]);
  expect([code, stdout, stderr]).toEqual([exitCode, '', expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('init writes what config then reads, and overwrites nothing', async ({ world }) => {
  world.repo.write({ Makefile: 'test:\n\ttrue\n' });
  world.configure({ concurrency: 2 });
  expect((await world.cli(['init'])).code).toBe(0);
  world.repo.write({ Makefile: '' });
  expect((await world.cli(['init'])).stderr).toContain('already exists');
  expect(JSON.parse((await world.cli(['config', '--json'])).stdout)).toMatchObject({
    concurrency: 2,
    tiers: { standard: ['junior'] },
    verify: ['make test'],
    review: { rounds: 3 },
  });
  world.repo.write({ 'draft.yaml': '\nconcurency: 2' });
  expect((await world.cli(['config', '--file', 'draft.yaml'])).stderr).toContain('draft.yaml:2: unknown key');
});

test('a dry run prints what it read, with the flags laid over it', async ({ world }) => {
  world.repo.write({
    'task.md': '# AB-2: Plant\n## Dependencies\n- AB-1\n## Review Level: 1\n### Step 1: Dig\n- [ ] A hole',
  });
  const { stdout } = await world.cli(['run', '--file', 'task.md', '--accept', 'It grows', '--dry-run', '--json']);
  const steps = [{ title: 'Dig', items: ['A hole'] }];
  expect(JSON.parse(stdout).tasks).toEqual([
    {
      id: 'AB-2',
      title: 'Plant',
      mode: 'checklist',
      acceptance: ['It grows'],
      after: ['AB-1'],
      scope: [],
      reviewLevel: 1,
      steps,
    },
  ]);
});

test('doctor gives each fault a cure, and keeps the token from what it asks', async ({ world }) => {
  const doctor = async () => {
    const { code, stdout } = await world.cli(['doctor', '--json']);
    const { diagnoses } = JSON.parse(stdout);
    for (const { status, cure } of diagnoses) expect(cure === null).toBe(status === 'ok');
    return { code, found: fields(diagnoses, 'subject', 'status', 'version') };
  };
  expect(await doctor()).toEqual({
    code: 1,
    found: expect.arrayContaining(['agents fault null', 'repository warning null']),
  });

  if (!SANDBOX_WORKS) writeFiles(world.home, { 'config.yaml': 'sandbox: off' });
  writeFiles(world.bin, {
    claude: '#!/bin/sh\n[ -z "$COUNTERSIGN_TOKEN" ] && echo "2.1.0 (Claude Code)"',
    codex: '#!/bin/sh\n[ "$1" = --version ] && echo "codex-cli 0.9.1"',
  });
  expect(await doctor()).toEqual({
    code: 0,
    found: expect.arrayContaining(['agents ok null', 'claude ok 2.1.0', 'codex warning 0.9.1']),
  });

  world.configure({ agents: { mine: { engine: 'command', command: [join(world.bin, 'gone')] } } });
  expect((await doctor()).found).toEqual(expect.arrayContaining(['mine fault null', 'agents warning null']));

  writeFiles(world.home, { 'config.yaml': 'sandbox: maybe' });
  expect((await doctor()).found).toContain('settings fault null');
});
