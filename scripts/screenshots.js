// Makes the pictures in docs/images from the demo. It needs a build, and Chromium on PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const executablePath = execFileSync('sh', ['-c', 'command -v chromium || command -v google-chrome'], {
  encoding: 'utf8',
}).trim();
const browser = await chromium.launch({ executablePath });
const demo = spawn(process.execPath, [fromRoot('bin/countersign.js'), 'demo', '--port', '0'], {
  stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
});
try {
  const [started] = await Promise.race([once(demo, 'message'), once(demo, 'exit')]);
  if (!started?.signInUrl) throw new Error('The demo did not start.');
  const page = await browser.newPage({
    viewport: { width: 1440, height: 1180 },
    deviceScaleFactor: 1.5,
    reducedMotion: 'reduce',
  });
  page.setDefaultTimeout(180_000);
  await page.goto(started.signInUrl);
  for (const name of ['Needs you 4', 'Ready, nothing flagged 5', 'Ready, worth a look 4', 'Working 2'])
    await page.getByRole('heading', { name }).waitFor();
  await page.screenshot({ path: fromRoot('docs/images/dashboard.png') });

  await page.setViewportSize({ width: 1080, height: 1400 });
  await page.goto(new URL('/digest?batch=last-night', started.signInUrl).href);
  const { y, height } = await page.getByRole('region', { name: 'Ready, worth a look' }).boundingBox();
  const clip = { x: 0, y: 0, width: 1080, height: y + height + 14 };
  await page.screenshot({ path: fromRoot('docs/images/digest.png'), clip });
} finally {
  demo.kill('SIGTERM');
  await browser.close();
}
