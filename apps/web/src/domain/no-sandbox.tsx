import type { NoSandbox } from '@countersign/shared';
import { afterMending, noSandboxCause, SANDBOX_REQUIRED, SANDBOX_RISK } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { ShieldAlert, ShieldOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { queryClient, trpc } from '../live/client.ts';
import { useHasRole } from '../live/session.ts';
import { Button } from '../ui/button.tsx';
import { CopyBox } from '../ui/copy.tsx';
import { Dialog, DialogBody, DialogFooter } from '../ui/dialog.tsx';
import { QuestionCard } from '../ui/question-card.tsx';
import { Notice } from '../ui/states.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { toast } from '../ui/toasts.tsx';

interface Props {
  problem: NoSandbox;
  /** A control for after the sandbox is mended. */
  children?: ReactNode;
}

/** What is at stake where no sandbox works, and the two ways out. */
export function NoSandboxCard({ problem, children }: Props): ReactNode {
  const { cure, command, mayTurnOff } = problem;
  return (
    <QuestionCard
      label="No sandbox works"
      icon={ShieldAlert}
      title="No sandbox works"
      lead={
        <>
          <p>{noSandboxCause(problem)}</p>
          <p>{SANDBOX_RISK}</p>
        </>
      }
    >
      <div className="grid gap-x-8 gap-y-4 p-4 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <div className="min-w-0 space-y-2">
          <h3 className="font-medium">{cure}</h3>
          {command && <CopyBox label="Copy the command" text={command} />}
          <p className="text-soft text-xs">{afterMending(problem)}</p>
          {children}
        </div>
        <div className="min-w-0 space-y-2">
          {mayTurnOff ? <AcceptRisk /> : <TextWithCode>{SANDBOX_REQUIRED}</TextWithCode>}
        </div>
      </div>
    </QuestionCard>
  );
}

function AcceptRisk(): ReactNode {
  const isAdmin = useHasRole('admin');
  const [isConfirming, setConfirming] = useState(false);
  return (
    <>
      <h3 className="font-medium">Or accept the risk</h3>
      {isAdmin ? (
        <>
          <Button icon={ShieldOff} onClick={() => setConfirming(true)}>
            Turn the sandbox off
          </Button>
          <p className="text-soft text-xs">The runs that asked go on at once, unconfined.</p>
        </>
      ) : (
        <p className="text-soft">Only an admin can turn the sandbox off. Ask whoever runs this server.</p>
      )}
      {isConfirming && <TurnOffDialog onClose={() => setConfirming(false)} />}
    </>
  );
}

function TurnOffDialog({ onClose }: { onClose(): void }): ReactNode {
  const turnOff = useMutation(
    trpc.machine.turnSandboxOff.mutationOptions({
      onSuccess() {
        onClose();
        toast('The sandbox is off');
        void queryClient.invalidateQueries(trpc.machine.pathFilter());
      },
    }),
  );
  return (
    <Dialog title="Turn the sandbox off" description="For every run, from now on" onClose={onClose}>
      <DialogBody>
        <p>{SANDBOX_RISK}</p>
        <TextWithCode>
          This writes `sandbox: off` to config.yaml, and goes on the audit record. To undo it, remove that line and
          restart the server.
        </TextWithCode>
        {turnOff.error && (
          <Notice tone="bad" alert>
            {turnOff.error.message}
          </Notice>
        )}
      </DialogBody>
      <DialogFooter>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="danger" busy={turnOff.isPending} onClick={() => turnOff.mutate({})}>
          Run agents unconfined
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
