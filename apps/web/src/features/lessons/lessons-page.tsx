import type { LessonStatus, ListedLesson } from '@countersign/shared';
import { fullListNote, LESSON_STATUS_LABELS } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { Lightbulb } from 'lucide-react';
import type { ReactNode } from 'react';
import { LessonList } from '../../domain/lessons/lesson-list.tsx';
import { repositoryOptions } from '../../domain/repository-options.ts';
import { trpc } from '../../live/client.ts';
import { Select } from '../../ui/fields.tsx';
import { Disclosure, Page, Panel } from '../../ui/layout.tsx';
import { Empty, Loaded, Notice } from '../../ui/states.tsx';

export function LessonsPage(): ReactNode {
  const { repo } = useSearch({ from: '/lessons' });
  const navigate = useNavigate();
  const known = useQuery(trpc.machine.repositories.queryOptions()).data?.repositories ?? [];
  const query = useQuery(trpc.lessons.list.queryOptions({ repo }));
  const picker = (
    <Select
      aria-label="Repository"
      value={repo ?? ''}
      options={[['', 'Every repository'], ...repositoryOptions(repo ? [repo, ...known] : known)]}
      onPick={(picked) => navigate({ to: '/lessons', search: { repo: picked }, replace: true })}
      className="w-44"
    />
  );
  return (
    <Page
      title="Lessons"
      lead="What runs found out about a repository. Later runs there are told those that you accept."
      aside={picker}
      className="max-w-4xl"
    >
      <Loaded query={query}>{({ lessons }) => <Groups lessons={lessons} withRepo={!repo} />}</Loaded>
    </Page>
  );
}

function Groups({ lessons, withRepo }: { lessons: ListedLesson[]; withRepo: boolean }): ReactNode {
  const having = (...statuses: LessonStatus[]): ListedLesson[] =>
    lessons.filter(({ status }) => statuses.includes(status));
  const past = having('dismissed', 'retired');
  const note = fullListNote(lessons);
  if (lessons.length === 0)
    return (
      <div className="card">
        <Empty icon={Lightbulb} title="No lessons yet">
          Writers propose them as they work. You can also make one from a finding or an answer, in a run’s rounds.
        </Empty>
      </div>
    );
  return (
    <>
      {note && <Notice tone="warn">{note}</Notice>}
      {(['proposed', 'accepted'] as const)
        .filter((status) => having(status).length > 0)
        .map((status) => (
          <Panel key={status} title={LESSON_STATUS_LABELS[status]}>
            <LessonList lessons={having(status)} withRepo={withRepo} />
          </Panel>
        ))}
      {past.length > 0 && (
        <div className="card">
          <Disclosure className="px-4 py-2.5 font-semibold" summary={`Dismissed and retired (${past.length})`}>
            <LessonList lessons={past} withRepo={withRepo} />
          </Disclosure>
        </div>
      )}
    </>
  );
}
