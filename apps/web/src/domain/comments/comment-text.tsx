import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { type DraftComment, removeComments } from './drafts.ts';

export function CommentText({
  runId,
  comment,
  heading,
}: {
  runId: string;
  comment: DraftComment;
  heading: string;
}): ReactNode {
  return (
    <div className="flex items-start gap-2">
      <div className="min-w-0 grow">
        <p className="text-soft text-xs">{heading}</p>
        <TextWithCode>{comment.text}</TextWithCode>
      </div>
      <Button
        variant="ghost"
        small
        icon={Trash2}
        aria-label="Delete comment"
        onClick={() => removeComments(runId, [comment])}
      />
    </div>
  );
}
