import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AgentCall, Script } from '../support/index.ts';
import { plan, task } from '../support/plans.ts';

/** One folder for each stored format, which is never changed once it is committed. */
export const FORMATS = fileURLToPath(new URL('formats', import.meta.url));

/** Stands for the folder of the world that was frozen. */
export const PLACEHOLDER = '/FROZEN-WORLD';

export const filesOf = (format: string) => ({
  database: join(FORMATS, format, 'database.sql.gz'),
  repository: join(FORMATS, format, 'repository.bundle'),
  /** What the API said of each run at the time. */
  runs: join(FORMATS, format, 'runs.json'),
});

const STATUS = '.countersign/STATUS.md';

/** It changes something whatever calls went before it, in this world or the frozen one. */
async function write(call: AgentCall) {
  await call.write(`${call.runId}-${call.head}.txt`, 'work\n');
  if (call.task?.startsWith('T-')) await call.write(`${call.task}.txt`, 'made\n');
  await call.sh(
    `test ! -e ${STATUS} || { sed 's/\\[ \\]/[x]/' ${STATUS} > ${STATUS}.new; mv ${STATUS}.new ${STATUS}; }`,
  );
  await call.spend({ costUsd: 0.25 });
}

/** Agents that bring any run to its end from wherever it stands. */
export const DILIGENT: Script = {
  spec: () => ({ spec: 'The pieces are made.', acceptance: [{ id: 'AC-1', text: 'Every piece exists' }] }),
  plan: () => plan(task(1)),
  write_tests: (call) => call.write(`${call.task}.test.sh`, `test -e ${call.task}.txt\n`),
  implement: write,
  fix: (call) => call.write('fixed.txt', 'fixed\n'),
  rework: write,
  adjudicate: (call) => call.ruling('cleared'),
};
