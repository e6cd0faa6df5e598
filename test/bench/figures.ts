/** One measurement beside its baseline from the same run. */
export interface Figure {
  name: string;
  unit: string;
  ours: number;
  baseline: number;
  /** The most that ours may be, as a multiple of the baseline. */
  target: number;
}

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

export const median = (values: number[]) => percentile(values, 0.5);

export async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Alternates the two, so that a change in the machine's load affects both. The first few turns are not counted. */
export async function alternate(times: number, ours: () => Promise<number>, baseline: () => Promise<number>) {
  const WARM_UP = 3;
  const pairs = [];
  for (let turn = 0; turn < times + WARM_UP; turn++) pairs.push([await ours(), await baseline()]);
  return {
    ours: median(pairs.slice(WARM_UP).map(([each]) => each)),
    baseline: median(pairs.slice(WARM_UP).map(([, each]) => each)),
  };
}

export const commandAgent = (...command: string[]) => ({ engine: 'command' as const, command });

export function rosterOf(writer, reviewer = commandAgent('sh', '-c', `cat >/dev/null; echo '{"verdict":"approve"}'`)) {
  return { agents: { writer, reviewer }, tiers: { standard: ['writer'], complex: ['reviewer'] } };
}
