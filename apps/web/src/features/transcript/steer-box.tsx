import type { Run } from '@countersign/shared';
import { STEER_LABELS } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { Navigation } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useActions } from '../../domain/actions/buttons.tsx';
import { GOOD, STATE_STYLES } from '../../domain/status/styles.ts';
import { sendAction } from '../../live/actions.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Input } from '../../ui/fields.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';

const STEERS_SHOWN = 3;

export function SteerBox({ run }: { run: Run }): ReactNode {
  const maySteer = useActions(run).includes('steer');
  const [text, setText] = useState('');
  const steer = useMutation({
    mutationFn: (message: string) => sendAction({ seen: run, request: { action: 'steer', message } }),
    onSuccess: () => setText(''),
  });
  if (!maySteer && run.steers.length === 0) return null;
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
      {maySteer && (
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
