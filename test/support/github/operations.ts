import { type Answer, type Fields, listed, NOT_FOUND, type Operations, ok, onPull } from './answers.ts';
import { CI } from './ci.ts';
import { MERGING } from './merging.ts';
import type { Issue, Project, Pull } from './project.ts';

const SELF = 'countersign-user';

const invalid = (message: string): Answer => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ code: 'custom', message }] },
});

const pullView = (project: Project, pull: Pull) => ({
  number: pull.number,
  html_url: `https://github.example/acme/${project.name}/pull/${pull.number}`,
  state: pull.state === 'open' ? 'open' : 'closed',
  merged_at: pull.state === 'merged' ? '2026-01-01T00:00:00Z' : null,
  title: pull.title,
  body: pull.body,
  user: { login: SELF },
  head: { ref: pull.branch, sha: pull.staleHead ?? project.tip(pull.branch) },
  base: { ref: pull.base },
  merge_commit_sha: pull.mergedAs ?? null,
});

/** Only a single pull request comes with these. */
function detailedPullView(project: Project, pull: Pull) {
  const view = pullView(project, pull);
  const mergeable_state = project.mergeableState(view.head.sha);
  return { ...view, mergeable_state, mergeable: mergeable_state === 'unknown' ? null : mergeable_state !== 'dirty' };
}

const issueView = ({ labels, edits: _edits, comments: _comments, ...issue }: Issue) => ({
  ...issue,
  labels: labels.map(({ name }) => name),
});

const onComments =
  (answer: (comments: Pull['comments'], fields: Fields) => Answer) =>
  ({ pulls, issues }: Project, fields: Fields) => {
    const found = [...pulls, ...issues].find(({ number }) => number === fields.issue_number);
    return found ? answer(found.comments, fields) : NOT_FOUND;
  };

const onLabels =
  (change: (labels: Issue['labels'], fields: Fields) => Issue['labels']) =>
  ({ issues }: Project, fields: Fields) => {
    const issue = issues.find(({ number }) => number === fields.issue_number);
    if (!issue) return NOT_FOUND;
    issue.labels = change(issue.labels, fields);
    return listed(issue.labels.map(({ name }) => ({ name })));
  };

/** A GraphQL query, which GitHub's OpenAPI description does not cover. */
export function issueEdits({ issues }: Project, { number }: Fields) {
  const edits = issues.find((issue) => issue.number === number)?.edits.filter(({ part }) => part === 'body') ?? [];
  const nodes = edits.map(({ by, at }) => ({ editedAt: at, editor: { login: by } })).reverse();
  const issue = {
    lastEditedAt: nodes[0]?.editedAt ?? null,
    editor: nodes[0]?.editor ?? null,
    userContentEdits: { nodes },
  };
  return { data: { repository: { issue } } };
}

/** What the stand-in does. */
export const OPERATIONS: Operations = {
  'repos/get': (project) => ok({ default_branch: 'main', owner: { login: 'acme' }, ...project.settings }),

  'pulls/list': (project, { head, state = 'open' }) =>
    listed(
      project.pulls
        .filter((pull) => `acme:${pull.branch}` === head && (state === 'all' || state === pull.state))
        .map((pull) => pullView(project, pull)),
    ),
  // GitHub refuses a second open pull request for a branch. The stand-in does not, so that a test sees any attempt.
  'pulls/create'(project, { title, body, head, base }) {
    if (body.length > 65_536) return invalid('Body is too long');
    const number = project.pulls.length + 1;
    const pull: Pull = { number, title, body, branch: head, base, state: 'open', comments: [], reviews: [] };
    project.pulls.push(pull);
    return { status: 201, body: pullView(project, pull) };
  },
  'pulls/get': onPull((pull, _, project) => ok(detailedPullView(project, pull))),
  'pulls/update': onPull((pull, { body = pull.body, state = pull.state }, project) =>
    ok(pullView(project, Object.assign(pull, { body, state }))),
  ),
  ...MERGING,
  ...CI,

  'pulls/list-reviews': onPull(({ reviews }) =>
    listed(reviews.map(({ id, login, state, body }) => ({ id, user: { login }, state, body }))),
  ),
  'pulls/list-review-comments': onPull(({ reviews }) =>
    listed(
      reviews.flatMap(({ id, login, comments }) =>
        comments.map((comment) => ({ pull_request_review_id: id, user: { login }, ...comment })),
      ),
    ),
  ),
  'repos/get-collaborator-permission-level': ({ permissions }, { username }) =>
    permissions[username] ? ok({ permission: permissions[username] }) : NOT_FOUND,

  'repos/create-commit-status'(project, { sha, context, state, description }) {
    if (description.length > 140) return invalid('description is too long');
    project.statuses.push({ sha, context, state, description });
    return { status: 201, body: { context, state, description } };
  },
  'repos/get-combined-status-for-ref'({ statuses }, { ref }) {
    const latest = new Map(statuses.flatMap(({ sha, ...status }) => (sha === ref ? [[status.context, status]] : [])));
    return { status: 200, body: { total_count: latest.size }, within: 'statuses', items: [...latest.values()] };
  },

  'issues/list-comments': onComments((comments) =>
    listed(comments.map(({ login, body }) => ({ user: { login }, body }))),
  ),
  'issues/create-comment': onComments((comments, { body }) => {
    comments.push({ login: SELF, body });
    return { status: 201, body: { user: { login: SELF }, body } };
  }),
  'issues/list-labels-on-issue': onLabels((labels) => labels),
  'issues/add-labels': onLabels((labels, fields) => [...labels, ...fields.labels.map((name) => ({ name, by: SELF }))]),
  'issues/remove-label': onLabels((labels, { name }) => labels.filter((label) => label.name !== name)),
  'issues/get'({ issues, pulls }, { issue_number }) {
    if (pulls.some(({ number }) => number === issue_number)) return ok({ number: issue_number, pull_request: {} });
    const issue = issues.find(({ number }) => number === issue_number);
    return issue ? ok(issueView(issue)) : NOT_FOUND;
  },
  'issues/list-for-repo': ({ issues }, { labels, state }) =>
    listed(
      issues.filter((each) => each.state === state && each.labels.some(({ name }) => name === labels)).map(issueView),
    ),
  'issues/list-events': ({ issues }, { issue_number }) =>
    listed(
      issues
        .filter(({ number }) => number === issue_number)
        .flatMap(({ labels, edits }) => [
          ...labels.map(({ name, by, at = '2026-01-01T00:00:00Z' }) => ({
            event: 'labeled',
            actor: { login: by },
            label: { name },
            created_at: at,
          })),
          ...edits
            .filter(({ part }) => part === 'title')
            .map(({ by, at }) => ({ event: 'renamed', actor: { login: by }, created_at: at })),
        ]),
    ),
};
