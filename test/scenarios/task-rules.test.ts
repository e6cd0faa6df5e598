import { expect } from 'vitest';
import { test } from '../support/index.ts';

test("a task file's rules are kept, and refused where they would be taken for prose", async ({ world }) => {
  const task =
    '\ufeff---\r\ntags: [totals]\r\nverify: test -f totals.js\r\nfixAttempts: 0\r\n---\r\n# Round the totals\r\n';
  world.repo.write({ 'task.md': task, 'loose.md': '---\ntightenOnly: true\nreview: { policy: "off" }\n---\n# Hurry' });
  await world.start();
  const { stdout } = await world.cli(['run', '--file', 'task.md', '--wait', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ reason: 'checks_failing', settings: { verify: ['test -f totals.js'] } });
  expect((await world.cli(['run', '--file', 'loose.md'])).stderr).toContain('may only tighten');
  await expect(world.submit({ task })).rejects.toThrow('"verify" would be read as prose');
});
