// A hook can refuse a message or a branch's name, which no change to a file will satisfy.
import type { CommitResult } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep, type Step } from '../model/steps.ts';
import { stepsInSeries } from './tries.ts';

const SIGN_OFF = /sign(ed)?[- ]?off|\bDCO\b/i;
const BRANCH_NAME = /\bbranch(es)?[ _-]?(nam|prefix|must|should)|\b(invalid|name of the|name your) branch\b/i;

const CURES = {
  branch: 'For a branch name that it accepts, reconfigure the run with the setting `branchPrefix`.',
  signOff: 'For a sign-off, reconfigure the run with the setting `commit.signOff`.',
  message: 'To tell writers how to word a message, reconfigure the run with the setting `instructions.writer`.',
};

const commitOf = ({ result }: Step): CommitResult | null => (result && 'commit' in result ? result.commit : null);

const speaksOfBranch = (run: RunRecord, output: string): boolean =>
  BRANCH_NAME.test(output) || output.split(/[\s'"`]+/).includes(run.branch);

/** The settings that can satisfy a hook which said this. Where its words do not tell, all that may. */
export function curesFor(run: RunRecord, output: string, { ofMessage }: { ofMessage: boolean }): string {
  const named = [
    speaksOfBranch(run, output) && CURES.branch,
    ofMessage && !run.settings.commit.signOff && SIGN_OFF.test(output) && CURES.signOff,
  ].filter((cure) => cure !== false);
  if (named.length > 0) return named.join(' ');
  const signOff = run.settings.commit.signOff ? [] : [CURES.signOff];
  return (ofMessage ? [CURES.message, ...signOff, CURES.branch] : [CURES.branch]).join(' ');
}

export interface LastingRefusal {
  /** What was refused, and the settings that cure it. */
  detail: string;
  /** A writer has tried to satisfy the hook since the operator last answered. */
  wasTried: boolean;
}

/** The commit hook's latest refusal, if it is of something other than the files. */
export function lastingRefusal(run: RunRecord): LastingRefusal | null {
  const commits = run.steps.flatMap((step) => commitOf(step) ?? []);
  const [last, before] = [commits.at(-1), commits.at(-2)];
  if (!last?.refusal) return null;
  const { ofMessage, tree } = last.refusal;
  const latest = stepsInSeries(run).findLast((step) => commitOf(step) !== null);
  const followsFix = latest !== undefined && isWriterStep(latest) && before?.refusal?.ofMessage === ofMessage;
  const isOfBranch = speaksOfBranch(run, last.output);
  // A writer that changed nothing has found nothing to mend in the files.
  if (!ofMessage && !isOfBranch && before?.refusal?.tree !== tree) return null;
  const what = isOfBranch
    ? "the branch's name"
    : ofMessage
      ? "the commit's message"
      : 'the work, and a fix changed nothing';
  return {
    detail: `The repository's hook refuses ${what}. ${curesFor(run, last.output, last.refusal)}`,
    wasTried: followsFix,
  };
}

/** Whether a fix has been tried on a refusal by the pre-push hook that no fix can satisfy. */
export function isPushRefusalLasting(run: RunRecord, output: string): boolean {
  const [before, last] = run.steps.filter(({ order }) => order.kind === 'pre_push').slice(-2);
  if (!before || !last) return false;
  const wasFixed = run.steps.slice(run.steps.indexOf(before)).some(isWriterStep);
  const wasRefused = before.result?.kind === 'verify' && before.result.status === 'failed';
  return wasRefused && wasFixed && (before.head === last.head || speaksOfBranch(run, output));
}
