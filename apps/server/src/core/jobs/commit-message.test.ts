import { expect, test } from 'vitest';
import {
  act,
  committed,
  ended,
  finish,
  PASSED,
  REJECTION,
  reconfigure,
  trail,
  WRITTEN,
  whileImplementing,
} from '../../../../../test/support/decisions.ts';
import { tidyCommitMessage } from '../answers/commit-message.ts';
import { commitMessageSection } from '../briefs/commit-message.ts';
import { NO_COMMIT_STYLE } from '../model/commit-style.ts';
import { statusOf } from '../model/status.ts';
import { commitMessages, runMessage } from './commit-message.ts';
import { subjectsFor } from './subjects.ts';

const REQUIRED = { ...NO_COMMIT_STYLE, requiresConventional: true };
const USUAL = { ...NO_COMMIT_STYLE, subjects: ['fix: a', 'feat(b): c', 'Initial commit'] };

test.each([
  [REQUIRED, 'API returns 404.', 'feat: api returns 404'],
  [REQUIRED, 'Fix URLs with spaces', 'fix: urls with spaces'],
  [REQUIRED, 'Docs(api): Explain paging', 'docs(api): explain paging'],
  [REQUIRED, 'SHOP-41: Round to cents', 'feat: round to cents (SHOP-41)'],
  [REQUIRED, 'UTF-8 names are refused', 'feat: utf-8 names are refused'],
  [USUAL, 'SHOP-41: Round to cents', 'SHOP-41: Round to cents'],
  [USUAL, 'Round to cents', 'feat: round to cents'],
  [NO_COMMIT_STYLE, 'Round to cents, fixes #4.', 'Round to cents, fixes issue #4'],
])('the fallback follows the repository: %#, %j', (style, title, subject) => {
  expect(subjectsFor(style, title)[0]).toBe(subject);
});

test("a writer's words are wrapped, close no issue and forge no trailer", () => {
  const words = `Round\u0007\nCloses #4. ${'word '.repeat(15)}\n\nCountersign-Run: other\nSigned-off-by: Someone`;
  expect(tidyCommitMessage(words)).toBe(`Round\n\nCloses issue #4.${' word'.repeat(11)}\nword word word word`);
  expect(tidyCommitMessage(' \n')).toBeNull();
});

const started = () => ({ ...whileImplementing(), title: 'Build it', branch: 'countersign/build-it-run' });
const wrote = (commit, commitMessage?: string) => ended({ answer: JSON.stringify({ commitMessage }), commit });
const refused = (output: string, ofMessage: boolean, tree: string) => ({
  ...committed('rejected', 'base'),
  output,
  refusal: { ofMessage, tree },
});

test("the first writer's words outlive a refusal, and are the run's message whatever follows", () => {
  let run = finish(started(), wrote(refused('Lint fails', false, 'a'), 'money: round'));
  expect(commitMessages(run, run.steps.at(-1)).message).toMatch(/^money: round\n\nCountersign-Run/);
  expect(commitMessageSection(run, { isResumed: true })).toContain('money: round');
  run = finish(run, wrote(committed('committed', 'work')));
  run = finish(run, { kind: 'verify', durationMs: 1, status: 'failed', checks: [] });
  expect(commitMessages(run, run.steps.at(-1)).message).toMatch(/^Make the checks pass/);
  expect(runMessage(finish(run, wrote(committed('committed', 'fixed'), 'money: mend')))).toBe('money: round');
  const replaced = { ...committed('committed', 'work'), replacedMessage: true };
  expect(runMessage(finish(started(), wrote(replaced, 'Refused')))).toBe('Build it');
});

test('a commit is named for the work that it holds, whichever step makes it', () => {
  const messageOf = (run) => commitMessages(run, run.steps.at(-1)).message;
  const stopped = finish(
    act(started(), { action: 'stop' }),
    ended({ exit: 'stopped', commit: committed('committed', 'half') }),
  );
  expect(messageOf(act(stopped, { action: 'resume' }))).toMatch(/^Build it \(continued\)\n/);

  const checking = finish(started(), WRITTEN);
  const reworking = finish(finish(checking, PASSED), REJECTION);
  // Its runner died before the commit, or a hook refused that.
  for (const commit of [null, { ...refused('Lint fails', false, 'a'), head: 'work', differsFromBase: true }])
    expect(messageOf(finish(reworking, wrote(commit)))).toMatch(/^Address the review findings\n.*Countersign-Agent/s);
  const edited = finish(checking, { ...PASSED, status: 'unsettled' });
  expect(messageOf(edited)).toBe('Keep changes found in the worktree\n\nCountersign-Run: run\n');
});

test.each([
  ['Branch names start with feature/', false, 'b', '`branchPrefix`'],
  ['', false, 'a', '`branchPrefix`'],
  ['No Signed-off-by', true, 'b', '`commit.signOff`'],
  ['Name a ticket', true, 'b', '`instructions.writer`'],
])('a hook that says %j gets one fix, and then its cure is named', (output, ofMessage, tree, cure) => {
  const fixing = finish(started(), wrote(refused(output, ofMessage, 'a')));
  const run = finish(fixing, wrote(refused(output, ofMessage, tree)));
  expect(statusOf(run)).toMatchObject({ reason: 'commit_failed', detail: expect.stringContaining(cure) });

  const renamed = reconfigure(run, { branchPrefix: 'feature/' });
  expect([renamed.branch, renamed.formerBranches]).toEqual(['feature/build-it-run', [run.branch]]);
  const prepared = finish(renamed, { kind: 'prepare', durationMs: 1, base: 'base', head: 'base', failure: null });
  expect(trail(prepared)).toEqual(['implement', 'fix', 'prepare', 'commit']);
});
