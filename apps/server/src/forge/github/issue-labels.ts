import { z } from 'zod';
import type { StandingChange } from '../../core/model/issue-standing.ts';
import { hasStatus } from './client.ts';
import type { HostedRepository } from './repository.ts';
import { Label } from './schemas.ts';
import { ISSUE_LABELS } from './texts.ts';

const LABELS = '/issues/{issue_number}/labels';

/** Labels are added and removed one by one, since setting them all could drop one that someone has just put on. */
export async function labelIssue(
  repository: HostedRepository,
  issue_number: number,
  { from, to }: StandingChange,
): Promise<void> {
  const wanted = ISSUE_LABELS[to];
  // An abandoned run takes off only its own label, as another run may have finished the work since.
  const outdated = wanted ? Object.values(ISSUE_LABELS) : [from && ISSUE_LABELS[from]];
  const present = (await repository.list(LABELS, { issue_number }, Label.array())).map(({ name }) =>
    name.toLowerCase(),
  );
  if (wanted && !present.includes(wanted))
    await repository.write('POST', LABELS, { issue_number, labels: [wanted] }, z.unknown());
  for (const name of present.filter((each) => each !== wanted && outdated.includes(each)))
    await repository
      .write('DELETE', `${LABELS}/{name}`, { issue_number, name }, z.unknown())
      .catch((error) => hasStatus(error, 404) || Promise.reject(error));
}
