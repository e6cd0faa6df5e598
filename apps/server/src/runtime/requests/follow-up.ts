// What a follow-up submits: a new task, in the earlier run's place and with its settings.
import type { ActionBody, SubmitRequest } from '@countersign/shared';
import { clip, plural } from '@countersign/shared/wording';
import { fileLine } from '../../core/briefs/file-lists.ts';
import type { EarlierRun, RunRecord } from '../../core/model/run.ts';
import { lastWriter } from '../../core/policy/agents/writers.ts';
import { GitError } from '../../workspace/git.ts';
import type { Runtime } from '../runtime.ts';
import { holdsRejectedWork, rerunRequestOf } from './rerun.ts';

const MOST_FILES = 100;
const LONGEST_TASK = 16_000;
const LONGEST_ACCOUNT = 4000;

function outcomeOf({ operator, merge }: RunRecord): EarlierRun['outcome'] {
  if (operator.control !== 'merged') return 'rejected';
  return merge.takenBack ? 'taken_back' : 'merged';
}

export function requestForFollowUp(
  run: RunRecord,
  runs: Runtime['runs'],
  body: ActionBody<'follow-up'>,
): SubmitRequest {
  const { repo, base } = rerunRequestOf(run, runs);
  const { settings, tightenOnly } = run.request;
  // Coming after a merged run brings its work along even where the local base branch lacks it.
  const after =
    outcomeOf(run) === 'merged' ? [run.id] : run.after.filter((id) => !holdsRejectedWork(runs.get(id), runs));
  return {
    repo,
    task: body.message,
    title: body.title,
    base: body.base ?? base ?? undefined,
    after,
    settings,
    tightenOnly,
  };
}

/** Null if git no longer has the commits, as may happen once the branch is deleted. */
async function changedFiles({ repo, base, head }: RunRecord, evidence: Runtime['evidence']): Promise<string[] | null> {
  try {
    const { files } = await evidence.diff(repo, base, head);
    const rest = files.length - MOST_FILES;
    return [...files.slice(0, MOST_FILES).map(fileLine), ...(rest > 0 ? [`and ${plural(rest, 'more file')}`] : [])];
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}

export async function describeEarlierRun(run: RunRecord, evidence: Runtime['evidence']): Promise<EarlierRun> {
  const { id, title, base, head, operator, request, work } = run;
  const account = work.messages.whole ?? lastWriter(run)?.summary;
  return {
    id,
    title,
    base,
    head,
    task: clip(request.task, LONGEST_TASK),
    outcome: outcomeOf(run),
    ending: operator.controlDetail && clip(operator.controlDetail, LONGEST_ACCOUNT),
    account: account ? clip(account, LONGEST_ACCOUNT) : null,
    files: await changedFiles(run, evidence),
  };
}
