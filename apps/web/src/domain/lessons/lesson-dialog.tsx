import { MAX_LESSON_LENGTH } from '@countersign/shared';
import { visibleLine } from '@countersign/shared/wording';
import { type ReactNode, useState } from 'react';
import { useLessonChange } from '../../live/lessons.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogBody, DialogFooter } from '../../ui/dialog.tsx';
import { Field, Textarea } from '../../ui/fields.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';

interface LessonDialogProps {
  title: string;
  words: string;
  accept: Parameters<typeof useLessonChange<string>>[0];
  onClose(): void;
}

/** The last look at a lesson's words before they are accepted. */
export function LessonDialog({ title, words, accept, onClose }: LessonDialogProps): ReactNode {
  const [typed, setTyped] = useState(() => visibleLine(words));
  const text = visibleLine(typed);
  const save = useLessonChange(accept);
  const excess = text.length - MAX_LESSON_LENGTH;
  const canSave = text !== '' && excess <= 0;
  return (
    <Dialog
      title={title}
      description="Writers, planners and reviewers in this repository are told these exact words."
      onClose={onClose}
    >
      <Form
        failure={save.error}
        onSubmit={() => canSave && !save.isPending && save.mutate(text, { onSuccess: onClose })}
      >
        <DialogBody>
          <Field
            name="text"
            label="Lesson"
            problem={excess > 0 ? `is ${text.length} characters, and may be ${MAX_LESSON_LENGTH}` : undefined}
            hint="One fact that holds for other tasks too, in a sentence or two."
          >
            {(control) => <Textarea {...control} rows={5} value={typed} onText={setTyped} />}
          </Field>
          <FormNotice />
        </DialogBody>
        <DialogFooter>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!canSave} busy={save.isPending}>
            Accept lesson
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
