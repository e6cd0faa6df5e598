import { shellWord } from '@countersign/shared/wording';
import { Refusal } from '../core/model/refusal.ts';
import { commonDirOf } from './layout.ts';

/** A repository has been moved or deleted, or its disk is not mounted. */
export class MissingRepository extends Refusal {
  constructor(repo: string) {
    super(
      'not_found',
      `The git repository ${repo} is missing. Put it back, or link to its new place with \`ln -s <new path> ${shellWord(repo)}\`. If it is gone for good, archive its runs.`,
    );
  }
}

/** The folder with the repository's objects and refs. Throws if it is not there. */
export function requireRepository(repo: string): string {
  const commonDir = commonDirOf(repo);
  if (!commonDir) throw new MissingRepository(repo);
  return commonDir;
}
