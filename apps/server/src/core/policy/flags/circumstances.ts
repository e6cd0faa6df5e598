// What the run started from, went on without, and met on its way.
import { clip, FLAG_LABELS, lowerFirst, nameSome, oneLine } from '@countersign/shared/wording';
import { type SubmoduleWork, skippedHooksIn } from '../../model/results.ts';
import type { FlaggedWork, RunRecord } from '../../model/run.ts';
import { holding, present, type Remark, warning } from './remark.ts';

export const nameSubmodules = ({ paths }: SubmoduleWork): string =>
  `the ${paths.length === 1 ? 'submodule' : 'submodules'} ${paths.join(', ')}`;

export const submoduleWorkLeftOut = (work: SubmoduleWork): string =>
  `Work inside ${nameSubmodules(work)} is left out of this run. It stays in the worktree.`;

/** The run's own review and probes start from this work, and so say nothing about it. */
function aboutFlaggedWork({ title, codes, obstacle }: FlaggedWork): Remark[] {
  const holdsIt = `holds the work of "${title}"`;
  const others = codes.filter((code) => code !== 'old_tests_fail').map((code) => lowerFirst(FLAG_LABELS[code]));
  const flagged = others.length > 0 ? `is flagged: ${nameSome(others)}` : 'may not land unattended';
  return present([
    codes.includes('old_tests_fail') &&
      holding(
        'old_tests_fail',
        `It ${holdsIt}, which fails the old tests.`,
        `it ${holdsIt}, which fails the old tests`,
      ),
    (others.length > 0 || obstacle !== null) && {
      code: 'holds_flagged_work',
      text: `It ${holdsIt}, which ${flagged}.`,
      ...(obstacle !== null && { holds: { because: obstacle, unlessListed: null } }),
    },
  ]);
}

function waivedActions({ plan }: RunRecord): Remark | null {
  const waived = plan.handoffs.filter(({ outcome }) => outcome?.is === 'waived');
  if (!waived[0]) return null;
  const ids = nameSome(waived.map(({ id }) => id));
  return {
    code: 'incomplete',
    text: `It went on without ${ids}, left for later: "${clip(oneLine(waived[0].text), 200)}"`,
  };
}

/** It holds until a later step has had that work. */
function refusedAtArchiving({ steps }: RunRecord): Remark | null {
  const result = steps.findLast(
    ({ result }) => result && (result.kind === 'release' || ('commit' in result && result.commit)),
  )?.result;
  const left = result?.kind === 'release' ? result.unsettled : undefined;
  if (left?.status !== 'refused') return null;
  const where = left.kept ? `commit ${left.kept}, on no branch` : 'the worktree';
  return warning(`Work that may not be committed is kept in ${where}. ${left.output}`);
}

/** A hook that the user has not installed is only a warning, since their own commits go without it too. */
function notedWarnings({ warnings, steps }: RunRecord): Remark[] {
  const skippedHooks = steps.flatMap(({ result }) => (result ? skippedHooksIn(result) : []));
  return warnings.map((text) => ({ ...warning(text), code: skippedHooks.includes(text) ? 'hook_skipped' : null }));
}

export const missingToolsWarning = (tools: string[]): string[] =>
  tools.length > 0
    ? [
        `Setup or the checks call ${tools.join(', ')}, which the server does not find. Unless setup installs what is missing, the run will stop there.`,
      ]
    : [];

export function remarksOnCircumstances(run: RunRecord): Remark[] {
  const { work, merge, settingsWarnings = [], missingTools = [] } = run;
  const { waived } = run.operator;
  const { submodules } = work;
  const hasFoundTools = run.checks.base === 'passed' || run.checks.verification?.status === 'passed';
  return present([
    ...[...settingsWarnings, ...(hasFoundTools ? [] : missingToolsWarning(missingTools))].map(warning),
    waived.includes('base_failing') && warning('The checks already failed on the base.'),
    waived.includes('dependency_failed') && {
      ...warning('It went on without the work of a run that it comes after.'),
      code: 'incomplete',
    },
    submodules?.fingerprint === work.waivedSubmodules && { code: 'incomplete', text: submoduleWorkLeftOut(submodules) },
    waivedActions(run),
    refusedAtArchiving(run),
    ...new Map(merge.flaggedWork.flatMap(aboutFlaggedWork).map((remark) => [remark.text, remark])).values(),
    ...notedWarnings(run),
  ]);
}
