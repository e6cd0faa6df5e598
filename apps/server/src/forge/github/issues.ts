import type { IssueTask } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { LabelledIssue } from '../forge.ts';
import { taskFromIssue } from '../issue-task.ts';
import type { HostedRepository } from './repository.ts';
import { Comment, Issue, IssueEdits, IssueEvent } from './schemas.ts';
import { editedComment, editedMarker } from './texts.ts';

const COMMENTS = '/issues/{issue_number}/comments';
const EDITS_READ = 100;
/** Only GraphQL tells of the edits of a description. */
const EDITS = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      lastEditedAt
      editor { login }
      userContentEdits(first: ${EDITS_READ}) { nodes { editedAt editor { login } } }
    }
  }
}`;
const EDITED = 'Someone without write access may have edited it after it was labelled. Read it, and label it again.';

export async function readIssue(repository: HostedRepository, issue_number: number): Promise<IssueTask> {
  const issue = await repository.get('/issues/{issue_number}', { issue_number }, Issue);
  if (issue.pull_request) throw new Error(`#${issue_number} is a pull request, not an issue.`);
  if (issue.state !== 'open') throw new Error(`Issue #${issue_number} is closed. Reopen it to have it worked on.`);
  return taskFromIssue(issue);
}

const eventsOf = (repository: HostedRepository, issue_number: number): Promise<IssueEvent[]> =>
  repository.list('/issues/{issue_number}/events', { issue_number }, IssueEvent.array());

/** Who has changed the title or the description since `time`. Undefined stands for someone whom GitHub does not name. */
async function editorsSince(
  repository: HostedRepository,
  number: number,
  time: string,
): Promise<(string | undefined)[]> {
  // Times are in whole seconds, so an edit in the same second may have come later.
  const isSince = (at: string): boolean => Date.parse(at) >= Date.parse(time);
  const renamings = (await eventsOf(repository, number)).filter(
    ({ event, created_at }) => event === 'renamed' && isSince(created_at),
  );
  const renamers = renamings.map(({ actor }) => actor?.login);
  const {
    lastEditedAt,
    editor,
    userContentEdits: { nodes },
  } = await repository.query(EDITS, { number }, IssueEdits);
  if (lastEditedAt === null || !isSince(lastEditedAt)) return renamers;
  if (nodes.length === 0 || nodes.length >= EDITS_READ) return [undefined];
  return [
    ...renamers,
    editor?.login,
    ...nodes.filter(({ editedAt }) => isSince(editedAt)).map((edit) => edit.editor?.login),
  ];
}

async function allMayWrite(repository: HostedRepository, logins: (string | undefined)[]): Promise<boolean> {
  for (const login of new Set(logins)) if (!login || !(await repository.isWritableBy(login))) return false;
  return true;
}

/** Says on the issue, once for each labelling, why nothing happens. */
async function commentOnEdit(repository: HostedRepository, issue_number: number, labelledAt: string): Promise<void> {
  const comments = await repository.list(COMMENTS, { issue_number }, Comment.array());
  if (comments.some(({ body }) => body.startsWith(editedMarker(labelledAt)))) return;
  await repository.write('POST', COMMENTS, { issue_number, body: editedComment(labelledAt) }, Comment);
}

/** Hands over issues as a maintainer saw them when putting the label on. */
export class LabelledIssues {
  /** Why a labelling was refused. That never changes, and asking GraphQL at every poll would use up its rate limit. */
  private readonly refusals = new LRUCache<string, Error>({ max: 5000 });

  async list(repository: HostedRepository, label: string): Promise<LabelledIssue[]> {
    const filter = { labels: label, state: 'open', sort: 'created', direction: 'asc' };
    const issues = await repository.list('/issues', filter, Issue.array());
    return issues
      .filter(({ pull_request }) => !pull_request)
      .map(({ number }) => ({
        key: `${repository.key}#${number}`,
        number,
        take: () => this.take(repository, number, label),
      }));
  }

  private async take(repository: HostedRepository, number: number, label: string): ReturnType<LabelledIssue['take']> {
    const last = (await eventsOf(repository, number)).findLast(
      (each) => each.label?.name.toLowerCase() === label.toLowerCase(),
    );
    if (last?.event !== 'labeled') throw new Error('GitHub does not say who put its label on.');
    // The label alone proves nothing: an issue template puts its labels on for whoever uses it.
    const login = last.actor?.login;
    if (!(await allMayWrite(repository, [login])))
      throw new Error('Its label was put on by someone without write access.');
    const labelling = `${repository.key}#${number} ${last.created_at}`;
    const earlier = this.refusals.get(labelling);
    if (earlier) throw earlier;

    // The text is read after the label and before the edits, so that no edit can slip in between unseen.
    const task = await readIssue(repository, number);
    if (await allMayWrite(repository, await editorsSince(repository, number, last.created_at)))
      return { task, labelledBy: `github:${login}` };
    const refusal = await commentOnEdit(repository, number, last.created_at).then(
      () => new Error(EDITED),
      (error: Error) => new Error(`${EDITED} No comment could say so: ${error.message}`),
    );
    this.refusals.set(labelling, refusal);
    throw refusal;
  }
}
