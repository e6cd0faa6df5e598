// The one list of what a person should know about a run. Its flags, its warnings and what may land unattended follow from it.
import { type Flag, FlagCode } from '@countersign/shared';
import type { RunRecord } from '../../model/run.ts';
import { remarksOnChange } from './change.ts';
import { remarksOnCircumstances } from './circumstances.ts';
import type { Remark } from './remark.ts';
import { remarksOnReview } from './review.ts';
import { remarksOnTests } from './tests.ts';

const remarksOn = (run: RunRecord): Remark[] =>
  [remarksOnTests, remarksOnReview, remarksOnChange, remarksOnCircumstances].flatMap((source) => source(run));

export const flagsOf = (run: RunRecord): Flag[] =>
  remarksOn(run)
    .flatMap(({ code, text }) => (code === null ? [] : { code, text }))
    .sort((a, b) => FlagCode.options.indexOf(a.code) - FlagCode.options.indexOf(b.code));

export const warningsOf = (run: RunRecord): string[] =>
  remarksOn(run).flatMap(({ warns, text }) => (warns ? text : []));

/** Why the head may not land with nobody looking. Flags with a code in `ignored` do not count. */
export function unattendedObstacle(run: RunRecord, ignored: FlagCode[] = []): string | null {
  const allowed: (FlagCode | null)[] = [...run.settings.mergeUnattended, ...ignored];
  return remarksOn(run).find(({ holds }) => holds && !allowed.includes(holds.unlessListed))?.holds?.because ?? null;
}
