import { useMutation } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { ExternalLink, ListChecks, Play, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Diagnoses } from '../../domain/diagnoses.tsx';
import { trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Notice } from '../../ui/states.tsx';

export default function Welcome(): ReactNode {
  const mayOperate = useHasRole('operator');
  return (
    <div className="space-y-4">
      <section className="card space-y-4 p-5 sm:p-6">
        <div>
          <h2 className="font-semibold text-lg tracking-tight">No runs yet</h2>
          <p className="mt-1 max-w-2xl text-base text-soft">
            Give Countersign a task in one of your repositories. One agent writes it on a branch, your checks run,
            another agent reviews it, and you are asked only when they cannot settle it.
          </p>
        </div>
        {mayOperate && <FirstSteps />}
      </section>
      <Diagnoses />
    </div>
  );
}

function FirstSteps(): ReactNode {
  // A browser may block this window, as it opens long after the click. The user can then follow the link below.
  const demo = useMutation(
    trpc.machine.startDemo.mutationOptions({
      onSuccess: ({ signInUrl }) => void open(signInUrl, '_blank', 'noreferrer'),
    }),
  );
  return (
    <>
      <div className="flex flex-wrap items-center gap-2">
        <Link to="/new" className={buttonClass('primary')}>
          <Plus />
          Start your first run
        </Link>
        <Link to="/new/list" className={buttonClass()}>
          <ListChecks />
          Start from a list
        </Link>
        {demo.data ? (
          <a href={demo.data.signInUrl} target="_blank" rel="noreferrer" className={buttonClass()}>
            <ExternalLink />
            Open the sample
          </a>
        ) : (
          <Button icon={Play} busy={demo.isPending} onClick={() => demo.mutate({})}>
            Run the sample
          </Button>
        )}
        <span className="text-soft text-xs">
          The sample uses scripted agents in its own repository, and needs no key.
        </span>
      </div>
      {demo.error && (
        <Notice tone="bad" alert>
          {demo.error.message}
        </Notice>
      )}
    </>
  );
}
