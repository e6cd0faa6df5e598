import { unlockTree } from '../../workspace/files/folders.ts';
import { findExecutable } from '../executables.ts';
import type { JobContext } from '../jobs/context.ts';
import { runCommand } from '../jobs/shell.ts';
import type { RunningStep } from '../jobs/step.ts';

const COPY_MS = 1_800_000;

/**
 * Copies the files of the base's caches that a layer lacks. Another run's base may be changing them meanwhile, so this
 * runs confined: a link that appears on the way leads to nothing of the user's.
 */
export async function copyMissingCaches(
  step: RunningStep,
  context: JobContext,
  from: string,
  layer: string,
): Promise<void> {
  unlockTree(layer);
  const cp = findExecutable('cp', `/usr/bin:/bin:${step.launch.env.PATH}`) ?? 'cp';
  const { status, cutShort } = await runCommand(step, context, [cp, '-au', '--reflink=auto', `${from}/.`, layer], {
    label: "copy the base's caches",
    // With `fillsCaches`, the layer is not prepared for a process, which would put links in the way.
    grants: { readable: [from], writable: [layer], fillsCaches: true },
    timeoutMs: COPY_MS,
  });
  step.signal.throwIfAborted();
  if (cutShort) throw new Error("The base's caches could not be copied in time.");
  if (status !== 'passed') step.transcript.add('notice', 'What could not be copied is missing from the caches here.');
}
