import { type Answer, listed, type Operations, ok } from './answers.ts';
import type { Project } from './project.ts';

/** The id of a check or of a workflow's run holds its commit's number and its place. */
const PER_COMMIT = 1000;

export const checkRunOf = (project: Project, id: number) =>
  project.checks(Math.floor(id / PER_COMMIT))[id % PER_COMMIT];

const within = (key: string, items: unknown[]): Answer => ({
  status: 200,
  body: { total_count: items.length },
  within: key,
  items,
});

const progress = (conclusion: string | null) => ({
  conclusion,
  status: conclusion === null ? 'in_progress' : 'completed',
});

const checksOf = (project: Project, nth: number) =>
  (nth > 0 ? project.checks(nth) : []).map((check, place) => ({ ...check, id: nth * PER_COMMIT + place }));

function workflowId({ workflows }: Project, name: string) {
  return workflows.indexOf(name) + 1 || workflows.push(name);
}

export const CI: Operations = {
  'checks/list-for-ref'(project, { ref }) {
    const nth = project.nth(ref);
    const checks = checksOf(project, nth).map(({ id, name, conclusion, log, annotation, run }) => ({
      id,
      name,
      ...progress(conclusion),
      check_suite: run === undefined ? null : { id: nth * PER_COMMIT + run },
      app: { slug: log === undefined && run === undefined ? 'other-ci' : 'github-actions' },
      output: { annotations_count: annotation ? 1 : 0 },
    }));
    return within('check_runs', checks);
  },
  'actions/list-workflow-runs-for-repo'(project, { head_sha }) {
    const nth = project.nth(head_sha);
    const runs = (nth > 0 ? project.workflowRuns(nth) : []).map(
      ({ workflow, conclusion, event = 'pull_request' }, place) => ({
        id: nth * PER_COMMIT + place,
        check_suite_id: nth * PER_COMMIT + place,
        workflow_id: workflowId(project, workflow),
        name: workflow,
        event,
        ...progress(conclusion),
      }),
    );
    return within('workflow_runs', runs.reverse());
  },
  'actions/list-jobs-for-workflow-run'(project, { run_id }) {
    const jobs = checksOf(project, Math.floor(run_id / PER_COMMIT)).filter(({ run }) => run === run_id % PER_COMMIT);
    return within(
      'jobs',
      jobs.map(({ id, name, conclusion }) => ({ id, name, ...progress(conclusion) })),
    );
  },
  'actions/list-repo-workflows': ({ workflows }) =>
    within(
      'workflows',
      workflows.map((name, place) => ({ id: place + 1, name, path: `.github/workflows/${name}.yml`, state: 'active' })),
    ),
  'repos/get-branch-rules': ({ requiredChecks: { byRules } }) =>
    listed(
      byRules.map((context) => ({
        type: 'required_status_checks',
        parameters: { required_status_checks: [{ context }], strict_required_status_checks_policy: false },
      })),
    ),
  'repos/get-branch': ({ requiredChecks }) =>
    ok({ protection: { required_status_checks: { contexts: requiredChecks.byProtection } } }),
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
};
