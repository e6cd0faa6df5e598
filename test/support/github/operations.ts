import type { Issue, Project, Pull, Reply } from './project.ts';

// biome-ignore lint/suspicious/noExplicitAny: the description has checked them.
type Fields = Record<string, any>;
/** `items` are paged, and stand under the key `within` of `body` if there is one. */
export type Answer = Reply & { items?: unknown[]; within?: string };

const SELF = 'countersign-user';
const CHECKS_PER_COMMIT = 1000;
const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };

const ok = (body: unknown): Answer => ({ status: 200, body });
const listed = (items: unknown[]): Answer => ({ status: 200, items });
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
});

const issueView = ({ labels, edits: _edits, comments: _comments, ...issue }: Issue) => ({
  ...issue,
  labels: labels.map(({ name }) => name),
});

const onPull =
  (answer: (pull: Pull, fields: Fields, project: Project) => Answer) => (project: Project, fields: Fields) => {
    const pull = project.pulls.find(({ number }) => number === (fields.pull_number ?? fields.issue_number));
    return pull ? answer(pull, fields, project) : NOT_FOUND;
  };

const onComments =
  (answer: (comments: Pull['comments'], fields: Fields) => Answer) =>
  ({ pulls, issues }: Project, fields: Fields) => {
    const found = [...pulls, ...issues].find(({ number }) => number === fields.issue_number);
    return found ? answer(found.comments, fields) : NOT_FOUND;
  };

/** The one GraphQL query that is served. GitHub's OpenAPI description does not cover it. */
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

export const checkRunOf = (project: Project, id: number) =>
  project.checks(Math.floor(id / CHECKS_PER_COMMIT))[id % CHECKS_PER_COMMIT];

/** What the stand-in does, by the ids of GitHub's operations. */
export const OPERATIONS: Record<string, (project: Project, fields: Fields, site: string) => Answer> = {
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
  'pulls/get': onPull((pull, _, project) => ok(pullView(project, pull))),
  'pulls/update': onPull((pull, { body = pull.body, state = pull.state }, project) =>
    ok(pullView(project, Object.assign(pull, { body, state }))),
  ),
  'pulls/merge': onPull((pull, { sha, merge_method, commit_message }, project) => {
    if (pull.state !== 'open') return { status: 405, body: { message: 'Pull Request is not mergeable' } };
    if (sha !== project.tip(pull.branch)) return { status: 409, body: { message: 'Head branch was modified.' } };
    Object.assign(pull, { state: 'merged', merge: { sha, merge_method, commit_message } });
    return ok({
      merged: true,
      sha: project.push(pull.base, (clone) => clone.git('merge', '--no-ff', '--no-edit', sha)),
    });
  }),

  'pulls/list-reviews': onPull(({ reviews }) =>
    listed(reviews.map(({ id, login, state, body }) => ({ id, user: { login }, state, body }))),
  ),
  'pulls/list-comments-for-review': onPull(({ reviews }, { review_id }) => {
    const { login, comments } = reviews[review_id - 1];
    return listed(comments.map((comment) => ({ user: { login }, ...comment })));
  }),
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
  'checks/list-for-ref'(project, { ref }) {
    const nth = project.checked.indexOf(ref) + 1 || project.checked.push(ref);
    const items = project.checks(nth).map(({ name, conclusion, log, annotation }, place) => ({
      id: nth * CHECKS_PER_COMMIT + place,
      name,
      conclusion,
      status: conclusion === null ? 'in_progress' : 'completed',
      app: { slug: log === undefined ? 'other-ci' : 'github-actions' },
      output: { annotations_count: annotation ? 1 : 0 },
    }));
    return { status: 200, body: { total_count: items.length }, within: 'check_runs', items };
  },
  'checks/list-annotations': (project, { check_run_id }) =>
    listed([
      {
        path: 'totals.js',
        start_line: 7,
        annotation_level: 'failure',
        message: checkRunOf(project, check_run_id).annotation,
      },
    ]),
  'actions/download-job-logs-for-workflow-run': ({ name }, { job_id }, site) => ({
    status: 302,
    headers: { location: `${site}/logs/${name}/${job_id}` },
  }),

  'issues/list-comments': onComments((comments) =>
    listed(comments.map(({ login, body }) => ({ user: { login }, body }))),
  ),
  'issues/create-comment': onComments((comments, { body }) => {
    comments.push({ login: SELF, body });
    return { status: 201, body: { user: { login: SELF }, body } };
  }),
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
