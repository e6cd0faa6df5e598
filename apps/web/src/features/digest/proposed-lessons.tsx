import type { Digest } from '@countersign/shared';
import { MOST_LESSONS_IN_DIGEST, PROPOSED_LESSONS } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import { type ReactNode, use } from 'react';
import { LessonList } from '../../domain/lessons/lesson-list.tsx';
import { Panel } from '../../ui/layout.tsx';
import { SpansRepositories } from './parts.tsx';

export function ProposedLessons({ digest: { lessons } }: { digest: Digest }): ReactNode {
  const more = lessons.length - MOST_LESSONS_IN_DIGEST;
  const link = (
    <Link to="/lessons" className="link">
      {more > 0 ? `${more} more in all lessons` : 'All lessons'}
    </Link>
  );
  if (lessons.length === 0) return <p className="text-right">{link}</p>;
  return (
    <Panel title={PROPOSED_LESSONS} aside={link}>
      <LessonList lessons={lessons.slice(0, MOST_LESSONS_IN_DIGEST)} withRepo={use(SpansRepositories)} />
    </Panel>
  );
}
