// Tells the findings of a reviewer's answer that are new from those that the run already has.
import { oneLine } from '@countersign/shared/wording';
import type { RaisedFinding } from '../answers/findings.ts';
import { isSizeAdvice, type Judgement } from '../answers/review.ts';
import { comparableText } from '../answers/words.ts';
import { isInForce } from '../model/reproductions.ts';
import { type FindingRecord, isUnsettled, type NewFinding, type RunRecord, sameTarget } from '../model/run.ts';
import type { Call } from '../model/steps.ts';
import { findingsBefore } from './expectations.ts';
import { admitReproduction } from './reproductions.ts';
import { isAdviceOnly, openBlockers, roundOf } from './rounds.ts';
import { unmetCriteria, waivedFindings } from './waivers.ts';

interface SortedFindings {
  raised: NewFinding[];
  resolved: string[];
  restsOn: string[];
}

const isSame = (a: NewFinding, b: RaisedFinding): boolean =>
  oneLine(a.text) === oneLine(b.text) && a.file === b.file && a.severity === b.severity && !addsProof(a, b);

/** A reviewer may back an open finding with a reproduction, or replace one that showed nothing. */
const addsProof = (known: NewFinding, { reproduce }: RaisedFinding): boolean =>
  Boolean(reproduce && 'command' in reproduce) &&
  !isInForce(known) &&
  JSON.stringify(reproduce) !== JSON.stringify(known.reproduce);

/** Without a file to go by, such words as "No tests" are about the task that is under review. */
function isElsewhere({ file }: RaisedFinding, task: string | null, waived: FindingRecord): boolean {
  if (file !== null && waived.file !== null) return file !== waived.file;
  return task !== null && waived.task !== null && task !== waived.task;
}

/** A command without files of its own, such as the linter's, can fail for many defects. */
const hasSameReproduction = ({ reproduce }: RaisedFinding, { reproduce: known }: FindingRecord): boolean =>
  known !== null && Object.keys(known.files).length > 0 && JSON.stringify(reproduce) === JSON.stringify(known);

/** The same reproduction, or the same words at any severity, perhaps behind the id and labels that a brief gives them. */
function repeatsWaived(finding: RaisedFinding, task: string | null, waived: FindingRecord): boolean {
  if (hasSameReproduction(finding, waived)) return true;
  const words = finding.text.replace(new RegExp(`^${waived.id}\\b(?: \\([^)]*\\))?`), '');
  const isOnlyId = words !== finding.text && comparableText(words) === '';
  return isOnlyId || (comparableText(words) === comparableText(waived.text) && !isElsewhere(finding, task, waived));
}

/** A finding that repeats a waived or an unsettled one is that finding, unless the reviewer has resolved that one. */
export function sortFindings(run: RunRecord, call: Call, judged: Judgement): SortedFindings {
  const roundKey = roundOf(call);
  const { lens, task, head } = roundKey;
  const before = findingsBefore(run, call);
  const resolved = before.filter((each) => isUnsettled(each) && judged.resolved.includes(each.id)).map(({ id }) => id);
  const isLeftOpen = (finding: FindingRecord): boolean => isUnsettled(finding) && !resolved.includes(finding.id);
  const known = run.review.findings.filter(
    (finding) => sameTarget(finding, roundKey) && (finding.status === 'advisory' || isLeftOpen(finding)),
  );
  const waived = waivedFindings(run);
  const raised: NewFinding[] = [];
  const repeated: NewFinding[] = [];
  for (const finding of judged.findings) {
    const same =
      [...known, ...raised].find((other) => isSame(other, finding)) ??
      waived.find((other) => repeatsWaived(finding, task, other));
    const id = `F-${run.review.findings.length + raised.length + 1}`;
    const status = isSizeAdvice(finding) || isAdviceOnly(roundKey) ? 'advisory' : 'open';
    const reproduction = admitReproduction(run, roundKey, status === 'open' ? finding.reproduce : null, raised);
    if (same) repeated.push(same);
    else raised.push({ ...finding, ...reproduction, id, lens, task, part: call.part, head, status });
  }

  const unmet = unmetCriteria(judged).map(({ id }) => id);
  const grounds = [
    ...raised,
    ...repeated,
    ...openBlockers(run, before).filter(isLeftOpen),
    ...run.review.findings.filter((finding) => isLeftOpen(finding) && unmet.some((id) => id === finding.criterion)),
    ...(judged.upheldWaived ?? []),
  ];
  return { raised, resolved, restsOn: [...new Set(grounds.map(({ id }) => id))] };
}
