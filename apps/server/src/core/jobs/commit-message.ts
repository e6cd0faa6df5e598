import { clip, oneLine } from '@countersign/shared/wording';
import { currentPiece, plannedTask } from '../model/pieces.ts';
import { withoutReferences } from '../model/references.ts';
import type { Assignment, RunRecord } from '../model/run.ts';
import { isWriterStep, type Step } from '../model/steps.ts';
import { refusedPush } from '../policy/history.ts';

const CONVENTIONAL = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]+\))?!?: \S/;

const FOLLOW_UPS: Record<Exclude<Assignment['cause'], 'task'>, string> = {
  checks: 'fix: make the checks pass',
  conflict: 'chore: merge, resolving conflicts',
  ci: "fix: make the pull request's checks pass",
  guard: 'fix: keep secrets and huge files out of the commit',
  push: 'fix: satisfy the pre-push hook',
  hook: 'fix: satisfy the commit hook',
  review: 'fix: address the review findings',
  revision: "fix: make the operator's changes",
};

function subjectFor(title: string): string {
  if (CONVENTIONAL.test(title)) return title;
  const words = title.replace(/\.$/, '').replace(/^\p{Lu}(?=\p{Ll})/u, (first) => first.toLowerCase());
  return /^fix\b/.test(words) ? `fix: ${words.replace(/^fix\s+(?=\S)/, '')}` : `feat: ${words}`;
}

function firstSubject(run: RunRecord): string {
  const id = currentPiece(run)?.id;
  const subject = subjectFor(
    oneLine(plannedTask(run, id)?.title ?? run.request.steps?.[Number(id) - 1]?.title ?? run.title),
  );
  return run.work.assignment?.role === 'write_tests' ? subject.replace(/^\w+/, 'test') : subject;
}

export function commitMessage(run: RunRecord, step: Step): string {
  const cause = run.work.assignment?.cause ?? 'task';
  // Until something is on the branch, whatever lands is the task itself.
  const isFirst = !run.work.differsFromBase || refusedPush(run)?.replaces === run.base;
  const subject = cause === 'task' || isFirst ? firstSubject(run) : FOLLOW_UPS[cause];
  const writer = isWriterStep(step) ? step : run.steps.findLast(isWriterStep);
  const credit = writer
    ? [
        `Countersign-Agent: ${writer.order.agent}`,
        `Countersign-Model: ${oneLine(writer.order.model ?? `${writer.order.engine} default`)}`,
      ]
    : [];
  return `${clip(withoutReferences(subject), 72)}\n\n${[`Countersign-Run: ${run.id}`, ...credit].join('\n')}\n`;
}

export const mergeMessage = (run: RunRecord, subject: string): string =>
  `${subject}\n\n${run.title}\n\nCountersign-Run: ${run.id}\n`;
