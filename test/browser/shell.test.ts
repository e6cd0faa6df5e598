import { expect } from 'vitest';
import { button, DESKTOP, flawsOf, PHONE, press, see, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

test.for([
  ['light', DESKTOP],
  ['dark', PHONE],
] as const)(
  'a toast is announced, fits, and can be dismissed (%s)',
  async ([colorScheme, viewport], { world, open }) => {
    await world.start();
    const run = await submitEndless(world, 'Add refunds');
    const page = await open(`/runs/${run.id}`, { colorScheme, viewport });
    await page.evaluate('navigator.clipboard.writeText = () => Promise.reject(new Error("Denied"))');
    await press(page, "Copy the branch's name");
    const toast = page.locator('[aria-live=polite]').getByRole('listitem');
    await see(toast, 'The browser did not allow copying');
    // Hovering waits until it is in view, and stops its timer.
    await toast.hover();
    expect(await flawsOf(page)).toEqual([]);
    const { x, width } = await toast.boundingBox();
    expect(x).toBeGreaterThanOrEqual(0);
    expect(x + width).toBeLessThanOrEqual(viewport.width);
    await press(toast, 'Dismiss');
    await toast.waitFor({ state: 'detached' });
  },
);

test('a saved preference outlasts a reload, and the page works without usable storage', async ({ world, open }) => {
  await world.start();
  const page = await open();
  async function chooseDark() {
    await press(page, 'Account and preferences');
    await page.getByRole('menuitemcheckbox', { name: 'Dark theme' }).click();
    await page.locator('html[data-theme=dark]').waitFor();
  }
  async function themeAfterReload() {
    await page.reload();
    await button(page, 'Account and preferences').waitFor();
    return page.locator('html').getAttribute('data-theme');
  }
  await chooseDark();
  expect(await page.evaluate('localStorage["countersign.theme"]')).toBe('"dark"');
  expect(await themeAfterReload()).toBe('dark');

  await page.evaluate('localStorage["countersign.theme"] = "{damaged"');
  expect(await themeAfterReload()).toBe('system');

  await page.addInitScript('Object.defineProperty(window, "localStorage", { get() { throw new Error("Blocked"); } })');
  await page.goto('about:blank');
  await page.goto(world.signInUrl);
  await chooseDark();
});
