import type { IssueTask } from '@countersign/shared';
import type { LabelledIssue } from '../forge.ts';
import { taskFromIssue } from '../issue-task.ts';
import type { HostedRepository } from './repository.ts';
import { Issue, IssueEvent } from './schemas.ts';

export async function readIssue(repository: HostedRepository, issue_number: number): Promise<IssueTask> {
  const issue = await repository.get('/issues/{issue_number}', { issue_number }, Issue);
  if (issue.pull_request) throw new Error(`#${issue_number} is a pull request, not an issue.`);
  if (issue.state !== 'open') throw new Error(`Issue #${issue_number} is closed. Reopen it to have it worked on.`);
  return taskFromIssue(issue);
}

export async function labelledIssues(repository: HostedRepository, label: string): Promise<LabelledIssue[]> {
  const filter = { labels: label, state: 'open', sort: 'created', direction: 'asc' };
  const issues = await repository.list('/issues', filter, Issue.array());
  return issues
    .filter(({ pull_request }) => !pull_request)
    .map((issue) => ({
      key: `${repository.key}#${issue.number}`,
      number: issue.number,
      async take() {
        const login = await labellerOf(repository, issue, label);
        if (!login || !(await repository.isWritableBy(login))) return null;
        return { task: taskFromIssue(issue), labelledBy: `github:${login}` };
      },
    }));
}

/** The label alone proves nothing: an issue template puts its labels on for whoever uses it. */
async function labellerOf(repository: HostedRepository, { number }: Issue, label: string): Promise<string | undefined> {
  const events = await repository.list('/issues/{issue_number}/events', { issue_number: number }, IssueEvent.array());
  return events.findLast((each) => each.event === 'labeled' && each.label?.name.toLowerCase() === label.toLowerCase())
    ?.actor?.login;
}
