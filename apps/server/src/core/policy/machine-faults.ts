import { formatSpan } from '@countersign/shared/wording';
import { question, type Recorder } from '../decision/flow.ts';
import type { Question } from '../model/position.ts';
import { byPresentClock, isOpen, isUpkeep, machineFaultOf } from '../model/steps.ts';
import { isoTime } from '../model/world.ts';

/** They end, because it may be the run's own check that fills the disk each time. */
const PAUSE_MINUTES = [1, 5, 15, 60, 180];

/** After a fault of the machine, such as a full disk, the run says so at once and tries again after longer and longer pauses. */
export function awaitsMendedMachine({ run, world }: Recorder): Question | null {
  const ended = run.steps.filter((step) => step.series === run.flow.series && !isOpen(step) && !isUpkeep(step));
  const faults = ended.slice(ended.findLastIndex((step) => machineFaultOf(step) === null) + 1);
  const last = faults.at(-1);
  if (!last?.endedAt) return null;
  const fault = machineFaultOf(last);
  const minutes = PAUSE_MINUTES[faults.length - 1];
  if (minutes === undefined) {
    const doubt = `That is ${faults.length} faults in a row, so the run's own commands may be what uses the machine up.`;
    return question('machine_fault', `${fault} ${doubt} Resume once it is mended.`);
  }
  const pauseMs = minutes * 60_000;
  const until = byPresentClock(last) + pauseMs;
  if (until <= world.now) return null;
  const detail = `${fault} No agent is called for a fault of the machine. The run tries again after ${formatSpan(pauseMs)}, or when you resume it.`;
  return { ...question('machine_fault', detail), until: isoTime(until) };
}
