import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { overview } from '../live/connection.ts';
import { pauseIntake } from '../live/intake.ts';
import { useHasRole } from '../live/session.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { NoSandboxCard } from './no-sandbox.tsx';

/** What keeps every run from going on, each with its way out. */
export function MachineHolds(): ReactNode {
  const noSandbox = useStore(overview, (now) => now?.noSandbox);
  const isPaused = useStore(overview, (now) => now?.intakePaused);
  return (
    <>
      {noSandbox && <NoSandboxCard problem={noSandbox} />}
      {isPaused && <PausedNotice />}
    </>
  );
}

export function PausedNotice(): ReactNode {
  const pause = useMutation(pauseIntake);
  return (
    <Notice tone="warn">
      <p>New work is paused. Steps at work finish, and queued runs stay queued.</p>
      {useHasRole('operator') && (
        <Button small busy={pause.isPending} onClick={() => pause.mutate({ paused: false })} className="mt-1.5">
          Resume new work
        </Button>
      )}
    </Notice>
  );
}
