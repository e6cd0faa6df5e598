import type { LessonScope } from '../core/model/lessons.ts';
import { hasSameGitFolder } from '../core/model/repository-marks.ts';
import type { Submission } from '../core/model/run.ts';
import { allLessons, type SharedFacts } from '../core/model/streams.ts';
import type { Repositories } from '../workspace/history/repositories.ts';
import { commonDirOf } from '../workspace/layout.ts';

/** Lessons are stored by their repository's path. It may since have been moved, or replaced by another. */
export async function readLessonScope(
  shared: SharedFacts,
  repositories: Repositories,
  { repo, repoId }: Pick<Submission, 'repo' | 'repoId'>,
): Promise<LessonScope> {
  const all = allLessons(shared);
  if (all.length === 0) return { repoId, foreign: [], moved: [] };
  const marks = repositories.marks(repo);
  const atPath = all.filter((lesson) => lesson.repo === repoId);
  // Nothing has taken the place of a repository that is missing, so its lessons can still be decided on.
  const own = new Set(commonDirOf(repo) ? await repositories.ownAmong(repo, atPath) : atPath);
  return {
    repoId,
    foreign: atPath.filter((lesson) => !own.has(lesson)).map(({ id }) => id),
    moved: all.filter((lesson) => lesson.repo !== repoId && hasSameGitFolder(lesson, marks)).map(({ id }) => id),
  };
}
