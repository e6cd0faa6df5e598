import type { Run } from '@countersign/shared';
import { STEER_LABELS } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { Navigation } from 'lucide-react';
import type { ReactNode } from 'react';
import { dialogDraftKey } from '../../domain/actions/begin.ts';
import { useActions } from '../../domain/actions/buttons.tsx';
import { GOOD, STATE_STYLES } from '../../domain/status/styles.ts';
import { sendAction } from '../../live/actions.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { discardDraft, readDraft, useDraft } from '../../ui/drafts.ts';
import { Input } from '../../ui/fields.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';

const STEERS_SHOWN = 3;

export function SteerBox({ run }: { run: Run }): ReactNode {
  const maySteer = useActions(run).includes('steer');
  // The Steer dialog holds the same text.
  const key = `${dialogDraftKey({ action: 'steer', runs: [run] })}/message`;
  const [text, setText] = useDraft(key, '');
  const steer = useMutation({
    mutationFn: (message: string) => sendAction({ seen: run, request: { action: 'steer', message } }),
    // What was typed while it was on its way has not been sent.
    onSuccess: (_, message) => readDraft<string>(key)?.trim() === message && discardDraft(key),
  });
  // Text stays on show even if the run has ended while it was typed.
  const hasBox = maySteer || text !== '';
  if (!hasBox && run.steers.length === 0) return null;
  return (
    <div className="space-y-2 border-t bg-page p-2">
      {run.steers.slice(-STEERS_SHOWN).map(({ by, message, status, at }) => (
        <p key={at} className="flex items-center gap-2 px-1">
          <b className="shrink-0 font-medium">{by}</b>
          <span title={message} className="mr-auto truncate">
            {message}
          </span>
          <Badge {...(status === 'delivered' ? GOOD : STATE_STYLES.waiting)}>{STEER_LABELS[status]}</Badge>
        </p>
      ))}
      {hasBox && (
        <Form failure={steer.error} onSubmit={() => steer.mutate(text.trim())} className="space-y-2">
          <div className="flex gap-2">
            <Input
              aria-label="Message to the working agent"
              placeholder={
                run.state === 'running' ? 'Steer the working agent' : 'A note for the writer, before this is ready'
              }
              value={text}
              onText={setText}
            />
            <Button type="submit" icon={Navigation} disabled={text.trim() === ''} busy={steer.isPending}>
              Send
            </Button>
          </div>
          <FormNotice />
        </Form>
      )}
    </div>
  );
}
