import { Lightbulb } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { LessonDialog } from './lesson-dialog.tsx';

interface MakeLessonProps {
  run: string;
  /** Its id, if the words are a finding's and not an answer's. */
  finding?: string;
  words: string;
}

export function MakeLesson({ run, finding, words }: MakeLessonProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (!useHasRole('operator')) return null;
  const title = `Make a lesson from ${finding ?? 'this answer'}`;
  return (
    <>
      <Button variant="ghost" small icon={Lightbulb} aria-label={title} onClick={() => setOpen(true)} />
      {isOpen && (
        <LessonDialog
          title={title}
          words={words}
          accept={(text) => api.lessons.add.mutate({ run, finding, text, accept: true })}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
