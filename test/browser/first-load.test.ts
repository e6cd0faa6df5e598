import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { press, row, see, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

const MOST_BYTES = 250_000;

test('the run list needs at most 250 kB of gzipped script', async ({ world, open, annotate }) => {
  await world.start();
  await submitEndless(world, 'Add refunds');
  const page = await open();
  await row(page, 'Add refunds').waitFor();
  const urls = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
  const scripts = await Promise.all(
    urls.filter((url) => url.endsWith('.js')).map(async (url) => (await fetch(url)).arrayBuffer()),
  );
  const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
  await annotate(`${bytes} bytes in ${scripts.length} files`);
  expect(scripts).not.toHaveLength(0);
  expect(bytes).toBeLessThanOrEqual(MOST_BYTES);
});

test('a first visit opens the sample beside it, and stays signed in', async ({ world, open }) => {
  await world.start();
  const page = await open();
  const [sample] = await Promise.all([page.context().waitForEvent('page'), press(page, 'Run the sample')]);
  await sample.getByRole('article').first().waitFor();
  await page.reload();
  await see(page, 'No runs yet');
});
