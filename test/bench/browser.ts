// Is the dashboard as smooth with a great deal of data as with a little? Run with: npm run bench -- browser
import { cpus } from 'node:os';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../browser/chromium.ts';
import { World } from '../support/world.ts';
import { LARGE, type MeasuredView, prepareViews, SMALL } from './browser-views.ts';
import { median } from './figures.ts';

const REPEATS = 3;
const MOST_RATIO = 2;
const SCROLL_FRAMES = 120;
const SCROLL_MARK = 'scrolling';

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  ts: number;
  /** The thread's own CPU time, in microseconds. Unlike wall time, it does not grow when the machine is busy. */
  tdur?: number;
}

/** The longest main-thread task in milliseconds: from the first byte on, and while scrolling. */
interface Longest {
  whole: number;
  scrolling: number;
}

/** Wheel-sized steps with a jump every tenth frame, as when the scroll bar is dragged. */
const scrollScript = (scroller: string) => `(async () => {
  performance.mark('${SCROLL_MARK}');
  const element = document.querySelector(${JSON.stringify(scroller)});
  for (let frame = 0; frame < ${SCROLL_FRAMES}; frame++) {
    if (frame % 10 === 9) element.scrollTop = (element.scrollHeight * frame) / ${SCROLL_FRAMES};
    else element.scrollTop += 120;
    await new Promise(requestAnimationFrame);
  }
})()`;

async function measure(browser: Browser, world: World, view: MeasuredView): Promise<Longest> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline', 'blink.user_timing'] });
  await page.goto(`${world.server.url}${view.path}#token=${world.env.COUNTERSIGN_TOKEN}`);
  await page.getByText(view.loaded).first().waitFor();
  await page.evaluate(scrollScript(view.scroller));
  const events: TraceEvent[] = JSON.parse((await browser.stopTracing()).toString()).traceEvents;
  await page.close();
  const mark = events.find(({ name }) => name === SCROLL_MARK);
  if (!mark) throw new Error('The trace is incomplete.');
  const tasks = events.filter(({ name, pid, tid }) => name === 'RunTask' && pid === mark.pid && tid === mark.tid);
  const longest = (some: TraceEvent[]) => some.reduce((most, { tdur = 0 }) => Math.max(most, tdur), 0) / 1000;
  return { whole: longest(tasks), scrolling: longest(tasks.filter(({ ts }) => ts > mark.ts)) };
}

async function measureAll(browser: Browser, size: typeof SMALL): Promise<Map<string, Longest>> {
  const world = await new World('off').open();
  const results = new Map<string, Longest>();
  try {
    for await (const view of prepareViews(world, size)) {
      const repeats: Longest[] = [];
      while (repeats.length < REPEATS) repeats.push(await measure(browser, world, view));
      console.error(`Measured ${view.name} with ${size === SMALL ? 'little' : 'much'} data.`);
      results.set(view.name, {
        whole: median(repeats.map(({ whole }) => whole)),
        scrolling: median(repeats.map(({ scrolling }) => scrolling)),
      });
    }
  } finally {
    await world.close();
  }
  return results;
}

const browser = await launchChromium();
try {
  const small = await measureAll(browser, SMALL);
  const large = await measureAll(browser, LARGE);
  console.log(
    `Longest main-thread task, CPU ms, median of ${REPEATS}; ${cpus().length} × ${cpus()[0]?.model}; Chromium ${browser.version()}`,
  );
  console.log(`small: ${JSON.stringify(SMALL)}\nlarge: ${JSON.stringify(LARGE)}`);
  const rows = [...small].map(([view, little]) => {
    const much = large.get(view) as Longest;
    const ratio = much.whole / little.whole;
    if (!(ratio <= MOST_RATIO)) {
      console.error(`The ${view} view missed its target of ${MOST_RATIO}×.`);
      process.exitCode = 1;
    }
    return {
      view,
      small: Math.round(little.whole),
      large: Math.round(much.whole),
      ratio: Number(ratio.toFixed(2)),
      'small, scrolling': Math.round(little.scrolling),
      'large, scrolling': Math.round(much.scrolling),
    };
  });
  console.table(rows);
} finally {
  await browser.close();
}
