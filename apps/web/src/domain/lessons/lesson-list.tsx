import type { Lesson, ListedLesson } from '@countersign/shared';
import { LESSON_USE_NOTES, lessonSource, repoName } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import { api } from '../../live/client.ts';
import { useLessonChange } from '../../live/lessons.ts';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { toastError } from '../../ui/toasts.tsx';
import { toRun } from '../run-route.ts';
import { LessonDialog } from './lesson-dialog.tsx';

type Shown = Lesson & Partial<ListedLesson>;

export function LessonList({ lessons, withRepo }: { lessons: Shown[]; withRepo: boolean }): ReactNode {
  const mayDecide = useHasRole('operator');
  return (
    <ul className="divide-y">
      {lessons.map((lesson) => (
        <li key={lesson.id} className="flex items-start gap-x-4 gap-y-2 px-3 py-2.5 max-sm:flex-col sm:px-4">
          <Words lesson={lesson} withRepo={withRepo} />
          {mayDecide && <Decisions lesson={lesson} />}
        </li>
      ))}
    </ul>
  );
}

/** Plain and whole, unlike other text of agents: Markdown could hide some of what is accepted. */
function Words({ lesson, withRepo }: { lesson: Shown; withRepo: boolean }): ReactNode {
  const note = lesson.use && LESSON_USE_NOTES[lesson.use];
  return (
    <div className="wrap-anywhere min-w-0 grow space-y-0.5">
      <p>{lesson.text}</p>
      <p className="text-soft text-xs">
        {withRepo && <span title={lesson.repo}>{repoName(lesson.repo)}: </span>}
        {lessonSource(lesson)} in{' '}
        <Link {...toRun(lesson.runId)} className="link underline">
          {lesson.runTitle}
        </Link>
        {lesson.decidedBy && ` · ${lesson.status} by ${lesson.decidedBy}`}
      </p>
      {note && <p className={lesson.use === 'no_room' ? 'text-warn text-xs' : 'text-soft text-xs'}>{note}</p>}
    </div>
  );
}

function Decisions({ lesson: { id, text, status } }: { lesson: Lesson }): ReactNode {
  const [isEditing, setEditing] = useState(false);
  // The words on show are sent along, so that nobody accepts an edit that they have not seen.
  const accept = (words: string): Promise<Lesson> => api.lessons.accept.mutate({ id, text: words });
  const decide = useLessonChange((verb: 'accept' | 'dismiss' | 'retire') =>
    verb === 'accept' ? accept(text) : api.lessons[verb].mutate({ id }),
  );
  const button = (verb: 'accept' | 'dismiss' | 'retire', label: string): ReactNode => (
    <Button
      small
      busy={decide.isPending && decide.variables === verb}
      onClick={() => decide.mutate(verb, { onError: toastError })}
    >
      {label}
    </Button>
  );
  return (
    <div className="flex shrink-0 gap-1.5">
      {status !== 'accepted' && button('accept', 'Accept')}
      <Button small onClick={() => setEditing(true)}>
        Edit
      </Button>
      {status === 'proposed' && button('dismiss', 'Dismiss')}
      {status === 'accepted' && button('retire', 'Retire')}
      {isEditing && (
        <LessonDialog title="Edit the lesson" words={text} accept={accept} onClose={() => setEditing(false)} />
      )}
    </div>
  );
}
