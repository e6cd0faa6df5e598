import type { Project, Pull, Reply } from './project.ts';

// biome-ignore lint/suspicious/noExplicitAny: the description has checked them.
export type Fields = Record<string, any>;
/** `items` are paged, and stand under the key `within` of `body` if there is one. */
export type Answer = Reply & { items?: unknown[]; within?: string };

export const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };

export const ok = (body: unknown): Answer => ({ status: 200, body });
export const listed = (items: unknown[]): Answer => ({ status: 200, items });

export const onPull =
  (answer: (pull: Pull, fields: Fields, project: Project) => Answer) => (project: Project, fields: Fields) => {
    const pull = project.pulls.find(({ number }) => number === (fields.pull_number ?? fields.issue_number));
    return pull ? answer(pull, fields, project) : NOT_FOUND;
  };

/** By the ids of GitHub's operations. */
export type Operations = Record<string, (project: Project, fields: Fields, site: string) => Answer>;
