import { readFile } from 'node:fs/promises';
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import { test as withWorld } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { CHROMIUM, launchChromium, NO_CHROMIUM } from './chromium.ts';

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 800 };
/** The server never answers this, so a test can play a failing proxy with it. */
export const BAD_GATEWAY = 502;

type Open = (path?: string, options?: BrowserContextOptions & { token?: string | null }) => Promise<Page>;

const canRun = shouldRun('The browser tests', CHROMIUM !== undefined, NO_CHROMIUM);

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Adds `open`, which gives a signed-in page. An uncaught error, a server error or a request to another host fails the test. */
export const test = withWorld
  .extend<{ open: Open }>({
    open: async ({ world }, use) => {
      const pages: Page[] = [];
      const faults: string[] = [];
      await use(async (path = '/', { token = world.env.COUNTERSIGN_TOKEN, ...options } = {}) => {
        browser ??= launchChromium();
        const page = await (await browser).newPage({ viewport: DESKTOP, reducedMotion: 'reduce', ...options });
        pages.push(page);
        page.setDefaultTimeout(30_000);
        page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
        page.on('response', (reply) => {
          if (reply.status() >= 500 && reply.status() !== BAD_GATEWAY)
            faults.push(`${reply.status()} from ${reply.url()}`);
        });
        page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
        page.on(
          'request',
          (request) => request.url().includes(world.server.url) || faults.push(`It asked for ${request.url()}`),
        );
        await page.goto(`${world.server.url}${path}${token ? `#token=${token}` : ''}`);
        return page;
      });
      await Promise.all(pages.map((page) => page.close()));
      expect(faults).toEqual([]);
    },
  })
  .runIf(canRun);

export const button = (within: Page | Locator, name: string | RegExp) => within.getByRole('button', { name }).first();
export const press = (within: Page | Locator, name: string | RegExp) => button(within, name).click();
export const see = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();
export const dialog = (page: Page) => page.getByRole('dialog');
export const decision = (page: Page) => page.getByRole('region', { name: 'Your decision' });
export const row = (page: Page, title: string) => page.getByRole('article', { name: title });

export const showTab = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Parts of this run' }).getByRole('link', { name }).click();

/** Another tab of the same browser, which shares its storage. */
export async function secondTab(page: Page): Promise<Page> {
  const [tab] = await Promise.all([
    page.waitForEvent('popup'),
    page.evaluate('void open(location.href, "_blank", "noopener")'),
  ]);
  return tab;
}

/** Clicks it, and gives the text of the file that comes. */
export async function downloadBy(page: Page, control: Locator): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent('download'), control.click()]);
  return readFile(await download.path(), 'utf8');
}

/** What axe objects to, and whether the page scrolls sideways. */
export async function flawsOf(page: Page): Promise<string[]> {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const flaws = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
  const fits = await page.evaluate('document.documentElement.scrollWidth <= innerWidth');
  return fits ? flaws : [...flaws, 'it scrolls sideways'];
}
