import type { SubmitRequest } from '@countersign/shared';
import { test as base, type Script, type World } from '../index.ts';
import type { Project } from './project.ts';
import { GitHubStandIn } from './stand-in.ts';

export type { Project } from './project.ts';
export { GITHUB_TOKEN, GitHubStandIn } from './stand-in.ts';

/** Gives each test a world that is not yet started, a `github` and one `project` on it. */
export const test = base.extend<{ github: GitHubStandIn; project: Project }>({
  github: async ({ world }, use) => {
    const github = await new GitHubStandIn(world).open();
    await use(github);
    github.close();
  },
  project: ({ github }, use) => use(github.newProject()),
});

/** Submits a run that ends in a pull request, with one lens to keep it short. */
export function deliver(world: World, project: Project, request: Partial<SubmitRequest> = {}, script?: Script) {
  const review = { policy: 'diff_only', ...request.settings?.review } as const;
  const settings = { deliver: 'pull_request', ...request.settings, review } as const;
  return world.submit({ ...request, repo: project.clone.path, settings }, script);
}
