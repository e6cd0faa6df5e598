import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentCall } from '../support/agent-call.ts';
import { until } from '../support/until.ts';
import type { World } from '../support/world.ts';

export const SMALL = { runs: 10, live: 1, lines: 100, files: 5 };
export const LARGE: typeof SMALL = { runs: 1000, live: 100, lines: 100_000, files: 500 };

export interface MeasuredView {
  name: string;
  path: string;
  /** A text that shows once all the data is there. */
  loaded: string | RegExp;
  scroller: string;
}

const TOOL_CALL_EVERY_MS = 2000;

async function writeMuch(call: AgentCall, { lines, files }: typeof SMALL) {
  await call.do(`seq ${lines} | sed 's/.*/{"type":"text","text":"Line & of what the agent said while it worked."}/'`);
  const code = `seq 40 | sed 's/.*/export const price& = Math.round(rate * & + 0.5); \\/\\/ in cents/'`;
  await call.sh(`mkdir src && code=$(${code}) && for n in $(seq ${files}); do echo "$code" > src/module-$n.ts; done`);
}

async function workForEver(call: AgentCall) {
  for (let turn = 1; call.alive; turn++) {
    await call.emit({ type: 'tool', name: 'edit', summary: `src/module-${turn}.ts` });
    await call.spend({ costUsd: 0.001 });
    await sleep(TOOL_CALL_EVERY_MS, null, { ref: false });
  }
}

/** Fills a real server, giving each view as soon as its data is there. */
export async function* prepareViews(world: World, size: typeof SMALL): AsyncGenerator<MeasuredView> {
  await world.start({ concurrency: size.live, review: { policy: 'off' }, budget: { turnsPerCall: null } });
  const big = await world.submit({}, { implement: (call) => writeMuch(call, size) });
  await big.reach('ready');
  yield {
    name: 'transcript',
    path: `/runs/${big.id}/transcript`,
    loaded: / entries$/,
    scroller: '[aria-label=Transcript]',
  };
  yield { name: 'diff', path: `/runs/${big.id}/changes`, loaded: 'in cents', scroller: '[aria-label=Diff]' };

  for (let count = 1; count < size.runs; count++)
    await world.submit({ title: `Task number ${count}` }, { implement: workForEver });
  await until('every live run to start', () => world.stage.calls.length > size.live, 300_000);
  yield { name: 'runs', path: '/', loaded: /^edit src/, scroller: 'html' };
}
