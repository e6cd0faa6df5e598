import { type AccountOutage, accountOutageSentence } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { Countdown } from '../../ui/clock.tsx';
import { Notice } from '../../ui/states.tsx';
import { toast, toastError } from '../../ui/toasts.tsx';

export function AccountNotice({ outage }: { outage: AccountOutage }): ReactNode {
  const { account, agents, until, message } = outage;
  const mayOperate = useHasRole('operator');
  const reset = useMutation(
    trpc.agents.reset.mutationOptions({
      onSuccess: () => toast(`The account ${account} is ready again`),
      onError: toastError,
    }),
  );
  return (
    <section aria-label={`Account ${account}`}>
      <Notice tone={until ? 'warn' : 'bad'}>
        <b className="font-medium">{accountOutageSentence(outage)} </b>
        {until ? (
          <>
            Back by itself in <Countdown until={until} />.
          </>
        ) : (
          'It stays out until one of them passes a test, or you reset it.'
        )}
        <p className="text-soft">{message}</p>
        {mayOperate && (
          <div className="mt-2">
            <Button small icon={RotateCcw} busy={reset.isPending} onClick={() => reset.mutate({ name: agents[0] })}>
              Reset the account
            </Button>
          </div>
        )}
      </Notice>
    </section>
  );
}
