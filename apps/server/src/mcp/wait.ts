import type { LiveEvent, Run } from '@countersign/shared';
import type { Api } from '../cli/client.ts';
import type { Cli } from '../cli/context.ts';
import { watch } from '../cli/live.ts';
import { isResting } from '../cli/progress.ts';

interface WaitOptions {
  ms: number;
  signal: AbortSignal;
  onEvent(event: LiveEvent): void;
}

/** Returns once the run is at rest or the time is up, also across a restart of the server. */
export async function waitForRun(cli: Cli, id: string, { ms, signal, onEvent }: WaitOptions): Promise<void> {
  const { id: runId } = await (await cli.api()).runs.get.query({ id });
  const check = async (api: Api): Promise<Run | undefined> => {
    const run = await api.runs.get.query({ id });
    return isResting(run) ? run : undefined;
  };
  const onEvents = (batch: LiveEvent[]): boolean => {
    batch.forEach(onEvent);
    return batch.some(({ type }) => type === 'state_change');
  };
  signal.throwIfAborted();
  const timeout = AbortSignal.timeout(Math.ceil(ms));
  try {
    await watch(cli, { runId, afterSeq: 0, onEvents, check, signal: AbortSignal.any([signal, timeout]) });
  } catch (error) {
    if (!signal.aborted && !timeout.aborted) throw error;
  }
}
